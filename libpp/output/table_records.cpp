#include "libpp/output/table_records.h"

#include "libpp/output/row_order.h"
#include "libpp/output/symbol_list.h"

namespace op {
namespace {

using table_records = std::vector<table_record>;

table_record symbol_record(const profile& owner, const symbol_row& row, size_t klass)
{
    return {.owner = &owner,
            .group = row.group,
            .app = row.app,
            .binary = owner.functions[row.function].binary,
            .function = row.function,
            .klass = klass,
            .amount = row.counts[klass]};
}

bool is_shown(const tally& amount, const tally& total, const layout& how)
{
    return amount.count != 0 && percent_of(amount, total) >= how.threshold;
}

table_records group_records(const profile& sampled, const layout& how)
{
    table_records records;
    for (const u32 group : arrange_groups(sampled, how)) {
        for (size_t klass = 0; klass < sampled.classes.size(); ++klass) {
            const tally& amount = sampled.groups[group].counts[klass];
            if (is_shown(amount, sampled.totals[klass], how))
                records.push_back({.owner = &sampled, .group = group, .klass = klass, .amount = amount});
        }
    }
    return records;
}

/// The sections' rows, one after the other.
std::vector<const symbol_row*> shown_rows_of(const symbol_list& symbols)
{
    std::vector<const symbol_row*> rows;
    for (const row_section& section : symbols.sections())
        rows.insert(rows.end(), section.rows.begin(), section.rows.end());
    return rows;
}

table_records image_records(const profile& sampled, const layout& how)
{
    std::vector<image_row> rows = sampled.image_rows;
    sort_by_samples(sampled, rows, how.reverse);
    table_records records;
    for (const image_row& row : rows) {
        for (size_t klass = 0; klass < sampled.classes.size(); ++klass) {
            const tally& amount = row.counts[klass];
            if (is_shown(amount, sampled.totals[klass], how))
                records.push_back({.owner = &sampled,
                                   .app = row.app,
                                   .binary = row.binary,
                                   .klass = klass,
                                   .amount = amount});
        }
    }
    return records;
}

table_records symbol_records(const profile& sampled, const layout& how)
{
    const symbol_list symbols(sampled, how);
    table_records records;
    for (const symbol_row* row : shown_rows_of(symbols)) {
        const tallies* inclusive = symbols.inclusive_of(*row);
        for (size_t klass = 0; klass < sampled.classes.size(); ++klass) {
            table_record record = symbol_record(sampled, *row, klass);
            record.inclusive = inclusive ? (*inclusive)[klass] : record.amount;
            if (record.inclusive.count != 0)
                records.push_back(record);
        }
    }
    return records;
}

table_records address_records(const profile& sampled, const layout& how)
{
    const symbol_list symbols(sampled, how);
    table_records records;
    for (const symbol_row* row : shown_rows_of(symbols)) {
        for (size_t klass = 0; klass < sampled.classes.size(); ++klass) {
            table_record record = symbol_record(sampled, *row, klass);
            for (const address_row& address : row->addresses) {
                record.site = address.site;
                record.amount = address.counts[klass];
                if (record.amount.count != 0)
                    records.push_back(record);
            }
        }
    }
    return records;
}

/// Where costs are compared, each event is one class.
table_records total_records(const profile& sampled, const comparison& compared)
{
    table_records records;
    for (size_t klass = 0; klass < compared.total_costs.size(); ++klass)
        records.push_back({.owner = &sampled,
                           .klass = klass,
                           .amount = sampled.totals[klass],
                           .baseline = compared.baseline.totals[klass],
                           .significant = compared.total_costs[klass].is_significant(),
                           .cost = compared.total_costs[klass],
                           .is_total = true});
    return records;
}

table_records difference_records(const profile& sampled, const comparison& compared)
{
    table_records records = total_records(sampled, compared);
    for (const difference_row& row : compared.rows) {
        for (size_t klass = 0; klass < row.new_counts.size(); ++klass) {
            table_record record{.owner = row.owner, .group = row.group, .klass = klass};
            if (row.symbol)
                record = symbol_record(*row.owner, *row.symbol, klass);
            record.amount = row.new_counts[klass];
            record.baseline = row.old_counts[klass];
            record.significant = row.significant;
            record.symbol_name = row.name;
            if (compared.by_cost) {
                record.cost = row.costs[klass];
                record.significant = record.cost.is_significant();
            }
            records.push_back(record);
        }
    }
    return records;
}

table_records records_without_running_totals(const report& wanted)
{
    if (wanted.compared)
        return difference_records(wanted.sampled, *wanted.compared);
    if (wanted.how.details)
        return address_records(wanted.sampled, wanted.how);
    if (wanted.how.symbols)
        return symbol_records(wanted.sampled, wanted.how);
    if (wanted.sampled.is_grouped())
        return group_records(wanted.sampled, wanted.how);
    return image_records(wanted.sampled, wanted.how);
}

} // namespace

std::vector<table_record> records_of(const report& wanted)
{
    table_records records = records_without_running_totals(wanted);
    tallies running(wanted.sampled.classes.size());
    for (table_record& record : records) {
        running[record.klass] += record.amount;
        record.running = running[record.klass];
    }
    return records;
}

} // namespace op

#include "libpp/output/table.h"

#include "libpp/output/call_graph.h"
#include "libpp/select/times.h"

namespace op {
namespace {

/// Builds records field by field; the first one also names the columns.
class record_builder {
public:
    record_builder(record_table& table, const layout& how) : table_(table), how_(how) {}

    void start(const profile& p, size_t klass, const tally& amount)
    {
        const sample_class& c = p.classes[klass];
        const auto some_class_has = [&](auto test) {
            return std::any_of(p.classes.begin(), p.classes.end(), test);
        };
        const auto number = [](i32 value) {
            return value < 0 ? record_table::cell("all") : record_table::cell(static_cast<u64>(value));
        };
        table_.records.emplace_back();
        add("event", printable(p.event_of(c).name));
        add("samples", amount.count);
        add("percent", percent_of(amount, p.totals[klass]));
        if (table_.records.size() == 1)
            split_ = {some_class_has([](auto& k) { return k.cpu >= 0; }),
                      some_class_has([](auto& k) { return k.tgid >= 0; }),
                      some_class_has([](auto& k) { return k.tid >= 0; }),
                      some_class_has([](auto& k) { return !k.cgroup.empty(); })};
        add("count", p.event_of(c).count);
        for (const auto& [index, name, value] : {std::tuple(0U, "cpu", number(c.cpu)),
                                                 {1U, "tgid", number(c.tgid)},
                                                 {2U, "tid", number(c.tid)},
                                                 {3U, "cgroup", c.cgroup}})
            if (split_[index])
                add(name, value);
    }

    void add(const char* column, record_table::cell value)
    {
        if (table_.records.size() == 1)
            table_.columns.emplace_back(column);
        table_.records.back().push_back(std::move(value));
    }

    void add_names(const profile& p, u32 app, u32 binary)
    {
        add("app", shown_name(p.apps[app], how_));
        add("image", shown_name(p.binaries[binary].path, how_));
    }

    void add_symbol(const profile& p, const symbol_row& row, const source_line& where)
    {
        const function& f = p.functions[row.function];
        add_names(p, row.app, f.binary);
        add("symbol", f.name);
        if (how_.inlines)
            add("inlined_in", inlined_in(p, row.function));
        if (how_.show_address)
            add("vma", strf("{:08x}", f.start.value));
        if (how_.debug_info) {
            add("file", where.line == 0 ? "" : printable(shown_name(where.file, how_)));
            add("line", u64{where.line});
        }
    }

private:
    record_table& table_;
    const layout& how_;
    std::array<bool, 4> split_{};
};

void name_empty_table(record_table& table, const strings& last_columns)
{
    if (!table.records.empty())
        return;
    table.columns = {"event", "samples", "percent", "count", "app", "image"};
    table.columns.insert(table.columns.end(), last_columns.begin(), last_columns.end());
}

} // namespace

record_table tabulate_images(const profile& p, const layout& how)
{
    std::vector<image_row> rows = p.image_rows;
    std::stable_sort(rows.begin(), rows.end(), [&](auto& a, auto& b) {
        return how.reverse ? has_more_samples(b.counts, a.counts) : has_more_samples(a.counts, b.counts);
    });
    record_table table;
    record_builder record(table, how);
    for (const image_row& row : rows) {
        for (size_t klass = 0; klass < p.classes.size(); ++klass) {
            if (row.counts[klass].count == 0 ||
                percent_of(row.counts[klass], p.totals[klass]) < how.threshold)
                continue;
            record.start(p, klass, row.counts[klass]);
            record.add_names(p, row.app, row.binary);
        }
    }
    name_empty_table(table, {});
    return table;
}

record_table tabulate_symbols(const profile& p, const layout& how)
{
    const auto graph = how.inclusive ? std::optional<call_graph>(p) : std::nullopt;
    record_table table;
    record_builder record(table, how);
    tallies running(p.classes.size());
    const auto add_totals = [&](size_t klass, const tally& amount) {
        running[klass] += amount;
        if (how.accumulated) {
            record.add("cumulative_samples", running[klass].count);
            record.add("cumulative_percent", percent_of(running[klass], p.totals[klass]));
        }
    };
    for (const symbol_row* row : graph ? graph->arrange_by_total(p, how) : arrange_rows(p, p.rows, how)) {
        for (size_t klass = 0; klass < p.classes.size(); ++klass) {
            const tally total = graph ? graph->entry_of(row).inclusive[klass] : row->counts[klass];
            if (!how.details && total.count != 0) {
                record.start(p, klass, row->counts[klass]);
                record.add_symbol(p, *row, p.functions[row->function].declared);
                add_totals(klass, row->counts[klass]);
                if (graph) {
                    record.add("inclusive_samples", total.count);
                    record.add("inclusive_percent", percent_of(total, p.totals[klass]));
                }
            }
            for (const address_row& address : row->addresses) {
                if (!how.details || address.counts[klass].count == 0)
                    continue;
                record.start(p, klass, address.counts[klass]);
                record.add_symbol(p, *row, p.sites[address.site].frames[0].where);
                record.add("address", strf("{:08x}", p.shown_address(p.sites[address.site])));
                add_totals(klass, address.counts[klass]);
            }
        }
    }
    name_empty_table(table, {"symbol"});
    return table;
}

record_table tabulate_difference(const profile& before, const profile& after,
                                 const std::vector<difference_row>& rows, const layout& how)
{
    record_table table;
    record_builder record(table, how);
    for (const difference_row& row : rows) {
        const profile& names = row.after ? after : before;
        const symbol_row& shown = row.after ? *row.after : *row.before;
        for (size_t klass = 0; klass < after.classes.size(); ++klass) {
            record.start(after, klass, row.new_counts[klass]);
            record.add_symbol(names, shown, names.functions[shown.function].declared);
            record.add("baseline_samples", row.old_counts[klass].count);
            record.add("baseline_percent", percent_of(row.old_counts[klass], before.totals[klass]));
            record.add("significant", u64{row.significant});
        }
    }
    name_empty_table(table, {"symbol", "baseline_samples", "baseline_percent", "significant"});
    return table;
}

void add_time_columns(record_table& table, const time_span& span)
{
    table.columns.insert(table.columns.begin(), {"start", "end"});
    for (auto& record : table.records)
        record.insert(record.begin(), {format_time(span.start), format_time(span.end)});
}

} // namespace op

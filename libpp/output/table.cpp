#include "libpp/output/table.h"

#include "libpp/output/table_records.h"
#include "libpp/select/times.h"

#include <functional>

namespace op {
namespace {

using table_cell = record_table::cell;

struct table_column {
    std::string name;
    std::function<table_cell(const table_record&)> cell_of;
    std::optional<table_cell> cell_of_total; ///< for a column that tells what a record is about
};

const function& function_of(const table_record& record)
{
    return record.owner->functions[record.function];
}

/// An address's own line, or else the line on which the function starts.
const source_line& source_line_of(const table_record& record)
{
    if (record.site != no_index)
        return record.owner->sites[record.site].frames[0].where;
    return function_of(record).declared;
}

/// Chooses a report's columns. Scripts count them, so a new one goes after all others.
class column_chooser {
public:
    column_chooser(const report& wanted, bool with_times)
        : sampled_(wanted.sampled), how_(wanted.how), is_by_cost_(wanted.compared && wanted.compared->by_cost)
    {
        const bool has_running_totals = how_.accumulated && !wanted.compared;
        if (with_times)
            add_time_columns();
        add("event", [this](auto& record) { return printable(event_of(record).name); });
        add_share("", &table_record::amount, sampled_);
        add("count", [this](auto& record) { return event_of(record).count; });
        add_class_columns();
        const size_t place_of_labels = columns_.size();
        if (how_.symbols || !sampled_.is_grouped())
            add_image_columns();
        if (how_.symbols)
            add_symbol_columns();
        for (size_t place = place_of_labels; place < columns_.size(); ++place)
            columns_[place].cell_of_total = columns_[place].name == "symbol" ? total_name : "";
        if (has_running_totals)
            add_share("cumulative_", &table_record::running, sampled_);
        if (how_.inclusive)
            add_share("inclusive_", &table_record::inclusive, sampled_);
        if (wanted.compared) {
            add_share("baseline_", &table_record::baseline, wanted.compared->baseline);
            add("significant", [](auto& record) { return u64{record.significant}; });
        }

        add_value("value", &table_record::amount);
        add("unit", [this](auto& record) { return std::string(name_of(event_of(record).unit)); });
        if (has_running_totals)
            add_value("cumulative_value", &table_record::running);
        if (how_.inclusive)
            add_value("inclusive_value", &table_record::inclusive);
        if (wanted.compared)
            add_value("baseline_value", &table_record::baseline);
        if (is_by_cost_)
            add_cost_columns(*wanted.compared);
        insert_label_columns(place_of_labels);
    }
    column_chooser(const column_chooser&) = delete;
    column_chooser& operator=(const column_chooser&) = delete;

    const std::vector<table_column>& columns() const { return columns_; }

private:
    void add(std::string name, std::function<table_cell(const table_record&)> cell_of)
    {
        columns_.push_back({std::move(name), std::move(cell_of)});
    }

    const event& event_of(const table_record& record) const
    {
        return sampled_.event_of(sampled_.classes[record.klass]);
    }

    /// The samples of one of a record's tallies, and their share of `whole`.
    void add_share(const std::string& prefix, tally table_record::*part, const profile& whole)
    {
        add(prefix + "samples", [part](auto& record) { return (record.*part).count; });
        add(prefix + "percent",
            [part, &whole](auto& record) { return percent_of(record.*part, whole.totals[record.klass]); });
    }

    void add_value(const char* name, tally table_record::*part)
    {
        add(name, [part](auto& record) { return (record.*part).value; });
    }

    /// Unlike `value` and `baseline_value`, these are for one run.
    void add_cost_columns(const comparison& compared)
    {
        add("before", [](auto& record) { return record.cost.before; });
        add("after", [](auto& record) { return record.cost.after; });
        add("difference", [](auto& record) { return record.cost.difference(); });
        add("judged_difference", [](auto& record) { return record.cost.judged_difference; });
        add("noise", [](auto& record) { return record.cost.noise; });
        add("verdict", [this](auto& record) { return verdict_on(record.cost, event_of(record)); });
        add("baseline_runs", [&compared](auto&) { return u64{compared.old_runs}; });
        add("runs", [&compared](auto&) { return u64{compared.new_runs}; });
    }

    void add_time_columns()
    {
        add("start", [text = format_time(sampled_.data.covered.start)](auto&) { return text; });
        add("end", [text = format_time(sampled_.data.covered.end)](auto&) { return text; });
    }

    /// A column is named after its key, or "label:KEY" if another column has that name. No key has a colon.
    void insert_label_columns(size_t place)
    {
        for (size_t number = 0; number < sampled_.group_keys.size(); ++number) {
            const std::string& key = sampled_.group_keys[number];
            const bool is_taken = std::ranges::count(columns_, key, &table_column::name) != 0;
            const auto value_of = [number](auto& record) {
                return record.owner->groups[record.group].values[number];
            };
            columns_.insert(columns_.begin() + static_cast<std::ptrdiff_t>(place + number),
                            {is_taken ? "label:" + key : key, value_of, how_.symbols ? "" : total_name});
        }
    }

    void add_class_number(const char* name, i32 sample_class::*field)
    {
        const auto has_number = [field](const sample_class& one) { return one.*field >= 0; };
        if (std::ranges::none_of(sampled_.classes, has_number))
            return;
        add(name, [this, field](auto& record) {
            const i32 number = sampled_.classes[record.klass].*field;
            return number < 0 ? table_cell("all") : table_cell(static_cast<u64>(number));
        });
    }

    void add_class_columns()
    {
        add_class_number("cpu", &sample_class::cpu);
        add_class_number("tgid", &sample_class::tgid);
        add_class_number("tid", &sample_class::tid);
        if (std::ranges::any_of(sampled_.classes,
                                [](const sample_class& one) { return !one.cgroup.empty(); }))
            add("cgroup", [this](auto& record) { return sampled_.classes[record.klass].cgroup; });
    }

    void add_image_columns()
    {
        add("app", [this](auto& record) { return shown_name(record.owner->apps[record.app], how_); });
        add("image",
            [this](auto& record) { return shown_name(record.owner->binaries[record.binary].path, how_); });
    }

    void add_symbol_columns()
    {
        add("symbol", [](auto& record) {
            return record.symbol_name.empty() ? function_of(record).name : std::string(record.symbol_name);
        });
        if (how_.inlines && !is_by_cost_)
            add("inlined_in", [](auto& record) { return inlined_in(*record.owner, record.function); });
        if (how_.show_address)
            add("vma", [](auto& record) { return format_address(function_of(record).start.value); });
        if (how_.debug_info) {
            add("file", [this](auto& record) {
                const source_line& where = source_line_of(record);
                return where.line == 0 ? std::string() : printable(shown_name(where.file, how_));
            });
            add("line", [](auto& record) { return u64{source_line_of(record).line}; });
        }
        if (how_.details)
            add("address", [this](auto& record) {
                return format_address(sampled_.shown_address(sampled_.sites[record.site]));
            });
    }

    const profile& sampled_;
    const layout& how_;
    const bool is_by_cost_;
    std::vector<table_column> columns_;
};

} // namespace

record_table tabulate(const report& wanted, bool with_times)
{
    const column_chooser chosen(wanted, with_times);
    record_table table;
    for (const table_column& column : chosen.columns())
        table.columns.push_back(column.name);
    for (const table_record& record : records_of(wanted)) {
        std::vector<table_cell>& cells = table.records.emplace_back();
        cells.reserve(table.columns.size());
        for (const table_column& column : chosen.columns())
            cells.push_back(record.is_total && column.cell_of_total ? *column.cell_of_total
                                                                    : column.cell_of(record));
    }
    return table;
}

} // namespace op

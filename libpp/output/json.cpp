#include "libpp/output/header.h"
#include "libpp/output/table.h"
#include "libpp/profile/gaps.h"
#include "libutil++/os/process.h"

#include <nlohmann/json.hpp>

namespace op {
namespace {

using nlohmann::json;

json json_summary(const profile& sampled)
{
    const counters& trouble = sampled.data.samples.trouble;
    const u64 lost_samples = trouble[counter::lost_samples] + trouble[counter::shed_samples] +
                             trouble[counter::unstored_samples] + trouble[counter::hardware_drops];
    json summary = {{"total_samples", sum_of(sampled.totals).count},
                    {"idle_samples", sampled.idle_samples},
                    {"lost_samples", lost_samples},
                    {"lost_records", trouble[counter::lost_records]},
                    {"throttles", trouble[counter::throttles]},
                    {"header", header_lines(sampled)}};
    if (!sampled.data.covered.empty()) {
        summary["start"] = static_cast<double>(sampled.data.covered.start) / second;
        summary["end"] = static_cast<double>(sampled.data.covered.end) / second;
    }
    if (sampled.waits.total != 0 || sampled.waits.of_idle_threads != 0) {
        summary["waiting_ns"] = sampled.waits.total;
        summary["no_stack_ns"] = all_stackless_waits(sampled).time;
        summary["idle_threads_ns"] = sampled.waits.of_idle_threads;
    }
    return summary;
}

json json_rows(const record_table& table)
{
    json rows = json::array();
    for (const auto& record : table.records) {
        json& row = rows.emplace_back();
        for (size_t column = 0; column < record.size(); ++column)
            std::visit([&](const auto& cell) { row[table.columns[column]] = cell; }, record[column]);
    }
    return rows;
}

/// The table's first records are the totals. Here they stand apart, so that `rows` adds up.
void add_costs(const comparison& compared, json& document)
{
    json& rows = document["rows"];
    const auto end_of_totals = rows.begin() + std::ssize(compared.total_costs);
    json totals(rows.begin(), end_of_totals);
    rows.erase(rows.begin(), end_of_totals);
    document["cost"] = {
        {"totals", std::move(totals)}, {"notes", compared.cost_notes}, {"doubts", compared.cost_doubts}};
}

} // namespace

/// Each report of a series takes one line, as in JSON Lines.
void write_json(const report& wanted, output& out)
{
    constexpr int on_one_line = -1;
    const int indent = wanted.position == series_position::alone ? 1 : on_one_line;
    json document = json_summary(wanted.sampled);
    document["rows"] = json_rows(tabulate(wanted));
    if (wanted.compared && wanted.compared->by_cost)
        add_costs(*wanted.compared, document);
    out.print("{}\n", document.dump(indent, ' ', /*ensure_ascii=*/false, json::error_handler_t::replace));
}

} // namespace op

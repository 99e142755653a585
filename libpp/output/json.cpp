#include "libpp/output/table.h"
#include "libutil++/os/process.h"

#include <nlohmann/json.hpp>

namespace op {

void write_json(const profile& p, const record_table& table, bool compact, output& out)
{
    using nlohmann::json;
    const counters& trouble = p.data.samples.trouble;
    json report = {{"total_samples", sum_of(p.totals).count},
                   {"idle_samples", p.idle_samples},
                   {"lost_samples", trouble[counter::lost_samples] + trouble[counter::shed_samples] +
                                        trouble[counter::unstored_samples] +
                                        trouble[counter::hardware_drops]},
                   {"lost_records", trouble[counter::lost_records]},
                   {"throttles", trouble[counter::throttles]},
                   {"header", header_lines(p)}};
    if (!p.data.covered.empty()) {
        report["start"] = static_cast<double>(p.data.covered.start) / second;
        report["end"] = static_cast<double>(p.data.covered.end) / second;
    }
    json& rows = report["rows"] = json::array();
    for (const auto& record : table.records) {
        json& row = rows.emplace_back();
        for (size_t i = 0; i < record.size(); ++i)
            std::visit([&](const auto& value) { row[table.columns[i]] = value; }, record[i]);
    }
    out.print("{}\n", report.dump(compact ? -1 : 1, ' ', false, json::error_handler_t::replace));
}

} // namespace op

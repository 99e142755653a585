#include "libpp/output/call_graph.h"
#include "libpp/output/symbol_columns.h"
#include "libpp/output/writers.h"

namespace op {

void write_call_graph_text(const profile& p, const layout& how, output& out)
{
    const call_graph graph(p);
    const symbol_columns columns(p, how, graph.rows);
    const std::string rule = std::string(79, '-') + "\n";
    columns.write_header(out);
    out.write(rule);
    for (const symbol_row* row : arrange_rows(p, graph.rows, how)) {
        const auto write_list = [&](const std::map<u32, tallies>& others, bool are_callees) {
            std::vector<std::pair<u32, tallies>> list(others.begin(), others.end());
            if (are_callees)
                list.emplace(list.begin(), no_index, row->counts);
            tallies whole;
            for (const auto& [other, counts] : list)
                add_to(whole, counts);
            std::stable_sort(list.begin(), list.end(), [&](auto& a, auto& b) {
                return are_callees ? has_more_samples(a.second, b.second)
                                   : has_more_samples(b.second, a.second);
            });
            for (const auto& [other, counts] : list) {
                const bool self = other == no_index;
                const symbol_row& shown = self ? *row : graph.rows[other];
                out.print("  {}{}\n",
                          columns.row(p, shown.app, shown.function,
                                      {counts, how.global_percent ? p.totals : whole}),
                          self ? " [self]" : "");
            }
        };
        const call_graph::entry& entry = graph.entry_of(row);
        write_list(entry.callers, false);
        out.print("{}\n", columns.row(p, row->app, row->function,
                                      {row->counts, p.totals, nullptr, &entry.inclusive}));
        write_list(entry.callees, true);
        out.write(rule);
    }
}

} // namespace op

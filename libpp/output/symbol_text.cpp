#include "libpp/output/call_graph.h"
#include "libpp/output/symbol_columns.h"
#include "libpp/output/writers.h"

namespace op {

void write_symbol_text(const profile& p, const layout& how, output& out)
{
    const auto graph = how.inclusive ? std::optional<call_graph>(p) : std::nullopt;
    const symbol_columns columns(p, how, graph ? graph->rows : p.rows);
    columns.write_header(out);
    tallies running;
    for (const symbol_row* row : graph ? graph->arrange_by_total(p, how) : arrange_rows(p, p.rows, how)) {
        add_to(running, row->counts);
        out.print("{}\n", columns.row(p, row->app, row->function,
                                      {row->counts, p.totals, &running,
                                       graph ? &graph->entry_of(row).inclusive : nullptr}));
        tallies within;
        for (size_t i = 0; how.details && i < row->addresses.size(); ++i) {
            const address_row& address = row->addresses[i];
            add_to(within, address.counts);
            out.print("{}\n", columns.address_row(
                                  p.sites[address.site],
                                  {address.counts, how.global_percent ? p.totals : row->counts, &within}));
        }
    }
}

} // namespace op

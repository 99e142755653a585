#include "libpp/output/symbol_columns.h"
#include "libpp/output/symbol_list.h"
#include "libpp/output/text.h"

namespace op {
namespace {

void write_address_lines(const profile& sampled, const symbol_row& row, const symbol_columns& columns,
                         const layout& how, output& out)
{
    const tallies& whole = how.global_percent ? sampled.totals : row.counts;
    tallies running;
    for (const address_row& address : row.addresses) {
        add_to(running, address.counts);
        out.print("{}\n",
                  columns.address_line(sampled.sites[address.site], {address.counts, whole, &running}));
    }
}

} // namespace

void write_symbol_text(const profile& sampled, const layout& how, output& out)
{
    const symbol_list symbols(sampled, how);
    const symbol_columns columns(sampled, how, symbols.all_rows());
    columns.write_header(out);
    tallies running;
    for (const symbol_row* row : symbols.shown_rows()) {
        add_to(running, row->counts);
        const symbol_columns::figures numbers{row->counts, sampled.totals, &running,
                                              symbols.inclusive_of(*row)};
        out.print("{}\n", columns.symbol_line(sampled, *row, numbers));
        if (how.details)
            write_address_lines(sampled, *row, columns, how, out);
    }
}

} // namespace op

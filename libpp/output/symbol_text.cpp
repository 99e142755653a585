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
    tallies running_groups;
    tallies running_symbols;
    for (const row_section& section : symbols.sections()) {
        if (sampled.is_grouped()) {
            const tallies& counts = sampled.groups[section.group].counts;
            add_to(running_groups, counts);
            out.print("{}\n",
                      columns.group_line(sampled, section.group, {counts, sampled.totals, &running_groups}));
        }
        for (const symbol_row* row : section.rows) {
            add_to(running_symbols, row->counts);
            const symbol_columns::figures numbers{row->counts, sampled.totals, &running_symbols,
                                                  symbols.inclusive_of(*row)};
            out.print("{}\n", columns.symbol_line(sampled, *row, numbers));
            if (how.details)
                write_address_lines(sampled, *row, columns, how, out);
        }
    }
}

} // namespace op

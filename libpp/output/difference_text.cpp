#include "libpp/output/symbol_columns.h"
#include "libpp/output/text.h"

namespace op {
namespace {

/// The change of a share, in percent of the old share. "+++" is a new function, and "---" one that is gone.
std::string relative_change(double old_percent, double new_percent)
{
    if (old_percent == 0 && new_percent == 0)
        return format_percent(0);
    if (old_percent == 0)
        return "+++";
    if (new_percent == 0)
        return "---";
    return format_percent(100 * (new_percent - old_percent) / old_percent, /*with_sign=*/true);
}

strings relative_changes(const difference_row& row, const profile& before, const profile& after)
{
    strings changes;
    for (size_t klass = 0; klass < row.new_counts.size(); ++klass)
        changes.push_back(relative_change(percent_of(row.old_counts[klass], before.totals[klass]),
                                          percent_of(row.new_counts[klass], after.totals[klass])));
    return changes;
}

} // namespace

void write_difference_text(const profile& sampled, const comparison& compared, const layout& how, output& out)
{
    symbol_columns columns(sampled, how, sampled.rows);
    columns.compare_with(compared.baseline);
    columns.write_header(out);
    const auto write_line = [&](const difference_row& row, tallies& running) {
        add_to(running, row.new_counts);
        const symbol_columns::figures numbers{row.new_counts,
                                              sampled.totals,
                                              &running,
                                              nullptr,
                                              relative_changes(row, compared.baseline, sampled),
                                              row.name};
        out.print("{}\n", row.symbol ? columns.symbol_line(*row.owner, *row.symbol, numbers)
                                     : columns.group_line(*row.owner, row.group, numbers));
    };
    const bool has_headings = sampled.is_grouped() && how.symbols;
    std::optional<size_t> current_heading;
    tallies running_headings;
    tallies running_rows;
    for (const difference_row& row : compared.rows) {
        if (has_headings && row.heading != current_heading)
            write_line(compared.groups[row.heading], running_headings);
        current_heading = row.heading;
        write_line(row, running_rows);
    }
}

} // namespace op

#include "libpp/annotate/listing_text.h"

#include "libpp/output/figures.h"
#include "libpp/output/header.h"
#include "libpp/output/layout.h"

namespace op {
namespace {

constexpr size_t listed_count_width = 6;

/// A value has a blank before it, which parts it from the column on its left.
size_t listed_figure_width(const figure_style& style, size_t column)
{
    return std::max(listed_count_width, style.value_width(column) + 1);
}

/// Nothing if all columns are numbers of samples.
void add_margin_legend(const profile& sampled, strings& lines)
{
    if (std::ranges::none_of(sampled.events, &report_event::shows_value))
        return;
    const figure_style style(sampled);
    interner<std::string> titles;
    for (size_t column = 0; column < sampled.classes.size(); ++column)
        titles.add(strf("{} in {} and %", sampled.report_event_of(column).summary.name, style.unit(column)));
    lines.push_back("The margin shows " + join(titles.values(), ", then "));
}

} // namespace

std::string format_counts(const profile& sampled, const tallies& counts)
{
    const figure_style style(sampled);
    std::string text;
    for (size_t column = 0; column < counts.size(); ++column) {
        const double percent = percent_of(counts[column], sampled.totals[column]);
        text += strf("{:>{}} {}", style.text(column, counts[column]), listed_figure_width(style, column),
                     format_percent(percent));
    }
    return text;
}

std::string margin(const profile& sampled, const tallies& counts)
{
    constexpr size_t width_per_class = 16;
    const figure_style style(sampled);
    size_t width_before_colon = width_per_class * sampled.classes.size() - 1;
    for (size_t column = 0; column < sampled.classes.size(); ++column)
        width_before_colon += listed_figure_width(style, column) - listed_count_width;
    return strf("{:<{}}:", format_counts(sampled, counts), width_before_colon);
}

std::string in_comment(const std::string& text)
{
    std::string safe = printable(text);
    for (size_t star = safe.find("*/"); star != std::string::npos; star = safe.find("*/", star))
        safe.insert(star + 1, " ");
    return safe;
}

std::string opening_comment(const profile& sampled, const listing_options& options)
{
    strings lines{"Command line: " + options.command_line, "", "Interpretation of command line:"};
    if (options.assembly) {
        lines.emplace_back("Output annotated assembly listing with samples");
    } else {
        lines.emplace_back("Output annotated source file with samples");
        if (options.threshold == 0)
            lines.emplace_back("Output all files");
        else
            lines.push_back(
                strf("Output files where samples count reach {}% of the samples", options.threshold));
    }
    lines.emplace_back();
    for (const std::string& line : header_lines(sampled))
        lines.push_back(line);
    add_margin_legend(sampled, lines);
    if (options.inclusive)
        lines.emplace_back("Left in the margin: the line itself. Right: the line with all that it calls");

    std::string text = "/* \n";
    for (const std::string& line : lines)
        text += strf(" * {}\n", in_comment(line));
    return text + " */\n";
}

} // namespace op

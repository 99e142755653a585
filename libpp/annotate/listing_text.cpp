#include "libpp/annotate/listing_text.h"

#include "libpp/output/header.h"
#include "libpp/output/layout.h"

namespace op {

std::string format_counts(const profile& sampled, const tallies& counts)
{
    std::string text;
    for (size_t column = 0; column < counts.size(); ++column) {
        const double percent = percent_of(counts[column], sampled.totals[column]);
        text += strf("{:>6} {}", counts[column].count, format_percent(percent));
    }
    return text;
}

std::string margin(const profile& sampled, const tallies& counts)
{
    constexpr size_t width_per_class = 16;
    const size_t width_before_colon = width_per_class * sampled.classes.size() - 1;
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

    std::string text = "/* \n";
    for (const std::string& line : lines)
        text += strf(" * {}\n", in_comment(line));
    return text + " */\n";
}

} // namespace op

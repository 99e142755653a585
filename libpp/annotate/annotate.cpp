#include "libpp/annotate/annotate.h"

#include "libpp/commands/advice.h"
#include "libpp/profile/explain.h"
#include "libutil++/base/error.h"

namespace op {

std::string format_counts(const profile& p, const tallies& counts)
{
    strings cells;
    for (size_t i = 0; i < counts.size(); ++i)
        cells.push_back(
            strf("{:>6} {}", counts[i].count, format_percent(percent_of(counts[i], p.totals[i]))));
    return join(cells, "");
}

std::string margin(const profile& p, const tallies* counts)
{
    return strf("{:<{}}:", counts ? format_counts(p, *counts) : "", 16 * p.classes.size() - 1);
}

std::string in_comment(const std::string& text)
{
    std::string safe = printable(text);
    for (size_t at = 0; (at = safe.find("*/", at)) != std::string::npos;)
        safe.insert(++at, " ");
    return safe;
}

std::string opening_comment(const profile& p, const annotate_request& request)
{
    strings lines{"Command line: " + request.report.command_line, "", "Interpretation of command line:"};
    if (request.assembly) {
        lines.emplace_back("Output annotated assembly listing with samples");
    } else {
        lines.emplace_back("Output annotated source file with samples");
        lines.push_back(request.report.threshold == 0
                            ? "Output all files"
                            : strf("Output files where samples count reach {}% of the samples",
                                   request.report.threshold));
    }
    lines.emplace_back();
    for (const std::string& line : header_lines(p))
        lines.push_back(line);
    std::string text = "/* \n";
    for (const std::string& line : lines)
        text += strf(" * {}\n", in_comment(line));
    return text + " */\n";
}

int run_opannotate(annotate_request request)
{
    if (!request.source && !request.assembly)
        fail_usage("nothing to do; give --source, --assembly or both");
    if (request.assembly &&
        (!request.output_dir.empty() || !request.include_files.empty() || !request.exclude_files.empty()))
        fail_usage(
            "--output-dir, --include-file and --exclude-file are for source alone; leave out --assembly");
    check_source_search(request.search);
    if (!request.objdump_parameters.empty() && !request.assembly)
        fail_usage("--objdump-params needs --assembly; add it");
    profile_options& options = request.report.options;
    options.symbols = options.addresses = options.code = true;
    options.lines = request.source;
    options.merge_lib = false;
    options.filter_takes_parts = true;
    report_source source(request.report, single_specification(request.report.terms));
    request.search.roots = source.opener().finder().named_roots();
    const profile p = source.read_some();
    class_labels(p); // refuses classes that text cannot show
    warn_about(p);
    warn_about_timer(p);
    output out;
    if (request.assembly)
        write_annotated_assembly(p, request, out);
    else
        write_annotated_source(p, request, out);
    out.flush();
    return 0;
}

} // namespace op

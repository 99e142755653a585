#include "libpp/commands/opreport.h"

#include "libpp/commands/advice.h"
#include "libpp/commands/differential.h"
#include "libpp/commands/periodic.h"
#include "libpp/profile/explain.h"
#include "libpp/profile/warnings.h"
#include "libutil++/base/error.h"
#include "libutil++/os/heap.h"

namespace op {
namespace {

/// The format never follows from the file's name, since scripts rely on text.
void warn_about_extension(const opreport_request& request)
{
    if (request.chosen_format || request.explain)
        return;
    for (const output_format& format : output_formats())
        for (const std::string& extension : format.extensions)
            if (lower(request.output_file).ends_with(extension))
                warn(strf("{} gets plain text; add --format={}", request.output_file, format.name));
}

void warn_about_report(const profile& sampled, const opreport_request& request)
{
    const layout& how = request.how;
    warn_about(sampled);
    if (how.debug_info || how.inlines)
        warn_about_lines(sampled);
    if (how.call_graph || how.inclusive || request.warnings)
        warn_if_stackless(sampled);
    if (request.report.options.filter_keeps_stacks &&
        std::ranges::none_of(sampled.functions, &function::selected))
        warn("no function is left by -i and -e; opreport -l --inclusive lists the functions");
    // Idle time is kernel code too, and would be all that the note is about.
    if (how.symbols && !request.explain && !request.report.options.include_idle)
        warn_about_timer(sampled);
}

void write_single_report(const opreport_request& request, report_source& source)
{
    std::vector<time_span> timeline;
    if (request.format().needs.timeline)
        timeline = source.timeline();
    profile sampled = source.read_some({.timeline = timeline});
    const report_origin origin = request.origin();

    output out(request.output_file);
    const auto write = [&] {
        if (request.explain)
            write_explanation(sampled, out);
        else
            request.format().write(
                {.sampled = sampled, .how = request.how, .origin = origin, .timeline = timeline}, out);
    };
    write_with_warnings(request, out, write, [&] { warn_about_report(sampled, request); });
    leave_to_exit(std::move(sampled));
}

} // namespace

int run_opreport(opreport_request request)
{
    derive_needs(request);
    parsed_specification spec = parse_specification(request.report.terms);
    check_flags(request, spec);
    std::optional<warning_log> warnings;
    if (request.format().needs.warnings)
        request.warnings = &warnings.emplace();
    warn_about_extension(request);

    const bool shows_stacks =
        request.how.call_graph || request.how.inclusive || request.format().needs.stacks;
    spec.main.selects_by_callers = shows_stacks;
    if (spec.baseline) {
        spec.baseline->selects_by_callers = shows_stacks;
        return write_differential_report(std::move(request), *spec.baseline, spec.main);
    }
    report_source source(request.report, spec.main);
    request.search.roots = source.opener().finder().named_roots();

    if (request.is_series())
        write_periodic_reports(request, source);
    else
        write_single_report(request, source);
    return 0;
}

} // namespace op

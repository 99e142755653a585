#include "libpp/commands/browser_start.h"

#include "libpp/commands/report_source.h"
#include "libutil++/base/error.h"

#include <unistd.h>

namespace op {
namespace {

void check_browse_flags(const opreport_request& request, bool is_differential)
{
    const layout& how = request.how;
    if (is_differential)
        fail_usage("--browse shows one profile; leave it out to compare two, or use --format=html");
    if (!request.format().takes.top || !request.output_file.empty())
        fail_usage("--browse draws on the terminal; leave it out for files and other formats");
    if (request.is_series())
        fail_usage("--browse shows one span of time; choose it with --since and --until, or use --top for a "
                   "live view");
    if (how.details)
        fail_usage("--browse takes no --details; its key a shows a function's addresses");
    if (request.explain)
        fail_usage("--explain is a report of its own; leave out --browse");
    if (how.global_percent || !how.header)
        fail_usage("--global-percent and --no-header mean nothing with --browse; leave them out");
    if (how.sort.size() > 1)
        fail_usage("--browse sorts by one key; give --sort just one");
    check_source_search(request.search);
}

} // namespace

specification check_browser_request(opreport_request& request)
{
    parsed_specification spec = parse_specification(request.report.terms);
    if (!request.top) {
        check_browse_flags(request, spec.baseline.has_value());
        request.how.symbols = true;
    }
    derive_needs(request);
    check_flags(request, spec);
    spec.main.selects_by_callers = request.how.call_graph || request.how.inclusive;

    if (isatty(STDOUT_FILENO) == 0 && request.top) {
        const report_source source(request.report, spec.main); // a missing session is told first
        fail("--top needs a terminal; use --follow in a script");
    }
    if (isatty(STDOUT_FILENO) == 0)
        fail("--browse needs a terminal, and standard output is none; leave it out in a script, or use ssh "
             "-t");
    if (isatty(STDIN_FILENO) == 0 && !request.top)
        fail("--browse needs a terminal for its keys, and standard input is none; add < /dev/tty");
    return std::move(spec.main);
}

void start_browser(opreport_request request, const char** argv)
{
    check_browser_request(request);
    const std::string program = folder_of(link_target("/proc/self/exe")) + "/opbrowse";
    execv(program.c_str(), const_cast<char* const*>(argv));
    fail("cannot run {}: {}; {} needs it beside opreport", program, errno_text(),
         request.top ? "--top" : "--browse");
}

} // namespace op

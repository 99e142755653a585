#include "libpp/commands/opreport_request.h"

#include "libpp/commands/comparison_flags.h"
#include "libutil++/base/error.h"

#include <sys/ioctl.h>
#include <unistd.h>

namespace op {
namespace {

/// 0 unless the report goes to a terminal. A serial line's terminal tells no size.
size_t width_of_destination(const opreport_request& request)
{
    constexpr size_t usual_width = 80;
    winsize size{};
    if (!request.output_file.empty() || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col != 0 ? size.ws_col : usual_width;
}

void check_layout_flags(const opreport_request& request)
{
    const layout& how = request.how;
    const profile_options& options = request.report.options;
    if (how.call_graph && how.details)
        fail_usage("--callgraph cannot be combined with --details; give one of them");
    if (how.inclusive && how.details)
        fail_usage("--inclusive cannot be combined with --details; give one of them");
    const bool is_grouped = !options.group_keys.empty();
    const bool has_nested_rows = !how.symbols || how.details || how.call_graph || is_grouped;
    if (how.global_percent && !has_nested_rows)
        fail_usage("--global-percent means nothing with plain --symbols; add --details or --callgraph");
    if (request.explain && is_grouped)
        fail_usage("--explain describes images, which --by cannot split; leave out one of them");
    if (how.symbols)
        return;
    const bool has_symbol_columns = how.debug_info || how.show_address;
    if (is_grouped && (has_symbol_columns || !how.sort.empty()))
        fail_usage("-g, -w and --sort need a list of symbols; add --symbols");
    if (!is_grouped && (has_symbol_columns || how.accumulated || options.filters_symbols()))
        fail_usage("-g, -w, -a, -i and -e need a list of symbols; add --symbols");
}

void check_format_takes_flags(const opreport_request& request)
{
    const output_format& format = request.format();
    const layout& how = request.how;
    if (how.call_graph && !format.takes.call_graph)
        fail_usage("--callgraph has no {} form; use --inclusive, or --format=folded",
                   output_format_titles(&format_takes::call_graph, /*takes_it=*/false));
    if ((how.accumulated || how.global_percent) && !format.takes.totals)
        fail_usage("--format={} cannot be combined with --accumulated or --global-percent; leave those out",
                   format.name);
    const bool lays_out_rows = how.details || how.show_address || !how.sort.empty() || how.reverse;
    if (lays_out_rows && !format.takes.row_layout)
        fail_usage("--format={} shows no addresses and sorts by itself; leave out --details, --show-address, "
                   "--sort and --reverse-sort",
                   format.name);
}

void check_destination_flags(const opreport_request& request)
{
    const output_format& format = request.format();
    if (request.is_series() && (request.explain || !format.takes.series))
        fail_usage("--interval and --follow write {}; choose one of those",
                   output_format_titles(&format_takes::series));
    if (request.top && (!format.takes.top || !request.output_file.empty()))
        fail_usage("--top draws on the terminal; use --follow for files and other formats");
    const bool goes_to_terminal = request.output_file.empty() && isatty(STDOUT_FILENO) != 0;
    if (format.is_binary && goes_to_terminal)
        fail_usage("the {} format is binary; give --output-file", format.name);
}

} // namespace

report_origin opreport_request::origin() const
{
    return {report.command_line, report.terms, report.image_path, report.options, search,
            only_significant,    warnings};
}

void derive_needs(opreport_request& request)
{
    const format_needs& needs = request.format().needs;
    layout& how = request.how;
    const bool shows_callers = how.call_graph || how.inclusive;
    profile_options& options = request.report.options;
    const bool is_top_of_symbols = request.top && options.group_keys.empty();
    const bool is_cost_of_symbols = request.compares_cost() && options.group_keys.empty();
    const bool flags_imply_symbols = how.details || shows_callers || how.inlines || request.explain ||
                                     is_top_of_symbols || is_cost_of_symbols;
    how.symbols = how.symbols || flags_imply_symbols || needs.symbols;
    how.show_address = how.show_address || how.details;
    how.threshold = request.report.threshold;
    how.width = width_of_destination(request);

    const bool sorts_by_line = std::ranges::count(how.sort, sort_key::debug) != 0;
    options.symbols = how.symbols || options.filters_symbols();
    options.addresses = how.details || needs.addresses;
    options.code = how.details && needs.code_of_details;
    options.lines = how.debug_info || sorts_by_line || request.explain || needs.lines;
    options.inlines = how.inlines || needs.inlines;
    options.stacks = shows_callers || request.explain || needs.stacks;
    options.site_per_function =
        !needs.stack_addresses && !options.addresses && !options.lines && !options.inlines;
    options.all_labels = needs.all_labels;
    options.wall = needs.wall;
    if (needs.short_names && !request.report.has_chosen_demangling)
        options.demangle = demangling::short_names;
    options.filter_takes_inlined = needs.filter_takes_inlined && !how.inlines;
    options.filter_keeps_stacks = shows_callers;
}

void check_flags(const opreport_request& request, const parsed_specification& spec)
{
    if ((request.follow || request.top) && !spec.main.fleet.empty())
        fail_usage(
            "--follow and --top watch one machine, whose intervals arrive in order; for a fleet, run the "
            "report again with since:10m");
    check_format_takes_flags(request);
    check_layout_flags(request);
    check_comparison_flags(request, spec.baseline.has_value());
    check_destination_flags(request);
}

void write_with_warnings(const opreport_request& request, output& out, const std::function<void()>& write,
                         const std::function<void()>& give_warnings)
{
    if (!request.warnings)
        return out.write_then_warn(write, give_warnings);
    give_warnings();
    write();
    out.flush();
}

} // namespace op

#include "libpp/commands/opreport_flags.h"

#include "libpp/commands/comparison_flags.h"
#include "libpp/output/row_order.h"
#include "libutil++/base/error.h"
#include "libutil++/base/quantity.h"

namespace op {
namespace {

i64 parse_period(const std::string& text)
{
    const std::optional<i64> period = parse_duration(text);
    if (!period || *period <= 0)
        fail_usage("--interval: '{}' is not a period; write 10s, 1m or 2h", text);
    return *period;
}

option_table opreport_options(opreport_request& request)
{
    static const std::string format_names = output_format_names();
    layout& how = request.how;
    const auto choose_format = [&request](const std::string& name) {
        request.chosen_format = &output_format_named(name);
    };
    const auto add_sort_keys = [&how](const std::string& list) {
        for (const sort_key key : parse_sort_keys(list))
            how.sort.push_back(key);
    };
    option_table table = {
        {"symbols", 'l', nullptr, "a row for each symbol", set_flag(how.symbols)},
        {"details", 'd', nullptr, "a row for each address", set_flag(how.details)},
        {"callgraph", 'c', nullptr, "callers and callees", set_flag(how.call_graph)},
        {"inclusive", 0, nullptr, "add each symbol's total, with all that it calls", set_flag(how.inclusive)},
        {"inline", 0, nullptr, "treat inlined functions as functions", set_flag(how.inlines)},
        {"debug-info", 'g', nullptr, "add source files and lines", set_flag(how.debug_info)},
        {"show-address", 'w', nullptr, "add addresses", set_flag(how.show_address)},
        {"accumulated", 'a', nullptr, "add running totals", set_flag(how.accumulated)},
        {"sort", 's', "LIST", "by sample, image, app-name, symbol, debug or vma", add_sort_keys},
        {"reverse-sort", 'r', nullptr, "reverse the order", set_flag(how.reverse)},
        {"long-filenames", 'f', nullptr, "show whole paths", set_flag(how.long_names)},
        {"no-header", 'n', nullptr, "leave out the header", set_flag(how.header, false)},
        {"global-percent", '%', nullptr, "make nested rows shares of the grand total",
         set_flag(how.global_percent)},
        {"output-file", 'o', "FILE", "write the report here", set_text(request.output_file)},
        {"format", 0, "FORMAT", format_names.c_str(), choose_format},
        {"xml", 'X', nullptr, "the same as --format=xml",
         [choose_format](const std::string&) { choose_format("xml"); }},
        {"search-dirs", 0, "LIST", "folders to search for sources, for HTML and --browse",
         add_to_list(request.search.search_dirs)},
        {"base-dirs", 0, "LIST", "prefixes to remove from recorded paths first",
         add_to_list(request.search.base_dirs)},
        {"explain", 0, nullptr, "tell where each image's symbols and lines came from",
         set_flag(request.explain)},
        {"interval", 0, "PERIOD", "a report for each period, such as 1m",
         [&](const std::string& value) { request.period = parse_period(value); }},
        {"follow", 0, nullptr, "keep printing reports as samples arrive", set_flag(request.follow)},
        {"browse", 0, nullptr, "explore symbols, callers, source and assembly in the terminal",
         set_flag(request.browse)},
        {"top", 0, nullptr, "the same, live", set_flag(request.top)},
    };
    for (option& flag : comparison_options(request))
        table.push_back(std::move(flag));
    for (option& shared : report_options(request.report, "txmieD"))
        table.push_back(std::move(shared));
    return table;
}

} // namespace

std::optional<opreport_request> parse_opreport_flags(int argc, const char** argv)
{
    opreport_request request;
    const auto terms = parse_options({"opreport", "[OPTION...] [PROFILE SPECIFICATION]"},
                                     opreport_options(request), argc, argv);
    if (!terms)
        return std::nullopt;
    request.report.terms = *terms;
    request.report.command_line = command_line_of("opreport", argc, argv);
    return request;
}

} // namespace op

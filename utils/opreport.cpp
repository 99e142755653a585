#include "libpp/commands/opreport.h"

#include "libutil++/base/error.h"
#include "libutil++/base/quantity.h"
#include "libutil++/os/heap.h"

namespace {

using namespace op;

int run(int argc, const char** argv)
{
    use_fast_heap();
    opreport_request r;
    layout& how = r.how;
    const auto choose_format = [&](std::string format) {
        r.format = std::move(format);
        r.has_chosen_format = true;
    };
    option_table table = {
        {"symbols", 'l', nullptr, "a row for each symbol", set_flag(r.symbols)},
        {"details", 'd', nullptr, "a row for each address", set_flag(how.details)},
        {"callgraph", 'c', nullptr, "callers and callees", set_flag(r.call_graph)},
        {"inclusive", 0, nullptr, "add each symbol's total, with all that it calls", set_flag(how.inclusive)},
        {"inline", 0, nullptr, "treat inlined functions as functions", set_flag(how.inlines)},
        {"debug-info", 'g', nullptr, "add source files and lines", set_flag(how.debug_info)},
        {"show-address", 'w', nullptr, "add addresses", set_flag(how.show_address)},
        {"accumulated", 'a', nullptr, "add running totals", set_flag(how.accumulated)},
        {"sort", 's', "LIST", "by sample, image, app-name, symbol, debug or vma",
         [&](auto& v) { append_list(how.sort, lower(v)); }},
        {"reverse-sort", 'r', nullptr, "reverse the order", set_flag(how.reverse)},
        {"long-filenames", 'f', nullptr, "show whole paths", set_flag(how.long_names)},
        {"no-header", 'n', nullptr, "leave out the header", set_flag(how.header, false)},
        {"global-percent", '%', nullptr, "make nested rows shares of the grand total",
         set_flag(how.global_percent)},
        {"output-file", 'o', "FILE", "write the report here", set_text(r.output_file)},
        {"format", 0, "FORMAT", "text, xml, csv, json, folded, pprof or html",
         [&](auto& v) { choose_format(lower(trim(v))); }},
        {"xml", 'X', nullptr, "the same as --format=xml", [&](auto&) { choose_format("xml"); }},
        {"search-dirs", 0, "LIST", "folders to search for the HTML report's sources",
         add_to_list(r.search.search_dirs)},
        {"base-dirs", 0, "LIST", "prefixes to remove from recorded paths first",
         add_to_list(r.search.base_dirs)},
        {"explain", 0, nullptr, "tell where each image's symbols and lines came from", set_flag(r.explain)},
        {"significant", 0, nullptr, "keep only differences larger than sampling noise",
         set_flag(r.significant)},
        {"fail-above", 0, "POINTS", "exit with 1 if a share rose significantly by more",
         [&](auto& v) { r.fail_above = parse_percent("--fail-above", v); }},
        {"interval", 0, "PERIOD", "a report for each period, such as 1m",
         [&](auto& v) {
             if ((r.period = parse_duration(v).value_or(0)) <= 0)
                 fail_usage("--interval: '{}' is not a period; write 10s, 1m or 2h", v);
         }},
        {"follow", 0, nullptr, "keep printing reports as samples arrive", set_flag(r.follow)},
        {"top", 0, nullptr, "a live view in the terminal", set_flag(r.top)},
    };
    for (option& common : report_options(r.report, "txmieD"))
        table.push_back(std::move(common));
    const auto terms = parse_options({"opreport", "[OPTION...] [PROFILE SPECIFICATION]"}, table, argc, argv);
    if (!terms)
        return 0;
    r.report.terms = *terms;
    r.report.command_line = command_line_of("opreport", argc, argv);
    return run_opreport(std::move(r));
}

} // namespace

int main(int argc, const char** argv)
{
    return op::run_main("opreport", [&] { return run(argc, argv); });
}

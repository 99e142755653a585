#include "libpp/commands/opreport.h"

#include "libpp/commands/advice.h"
#include "libpp/output/table.h"
#include "libpp/output/writers.h"
#include "libpp/profile/explain.h"
#include "libutil++/base/error.h"

#include <unistd.h>

namespace op {
namespace {

bool is_stack_format(const std::string& format)
{
    return format == "folded" || format == "pprof" || format == "html";
}

void check_flags(const opreport_request& r, bool differential)
{
    const layout& how = r.how;
    const bool xml = r.format == "xml", table = r.format == "csv" || r.format == "json",
               periodic = r.period != 0 || r.follow || r.top;
    const std::pair<bool, const char*> rules[] = {
        {r.format != "text" && !xml && !table && !is_stack_format(r.format),
         "--format must be text, xml, csv, json, folded, pprof or html"},
        {r.call_graph && how.details, "--callgraph cannot be combined with --details; give one of them"},
        {r.call_graph && table, "--callgraph has no CSV or JSON form; use --inclusive, or --format=folded"},
        {how.inclusive && how.details, "--inclusive cannot be combined with --details; give one of them"},
        {xml && (how.accumulated || how.global_percent),
         "--xml cannot be combined with --accumulated or --global-percent; leave those out"},
        {how.global_percent && r.symbols && !how.details && !r.call_graph,
         "--global-percent means nothing with plain --symbols; add --details or --callgraph"},
        {!r.symbols &&
             (how.debug_info || how.show_address || how.accumulated ||
              !r.report.options.include_symbols.empty() || !r.report.options.exclude_symbols.empty()),
         "-g, -w, -a, -i and -e need a list of symbols; add --symbols"},
        {differential && !r.symbols, "a differential profile needs a list of symbols; add --symbols"},
        {differential && (r.call_graph || how.details || how.inclusive || periodic || r.explain ||
                          (r.format != "text" && r.format != "html" && !table)),
         "a differential profile is a plain list of symbols, as text, CSV or JSON, or an HTML flame graph; "
         "leave out the other flags"},
        {!differential && (r.significant || r.fail_above),
         "--significant and --fail-above compare two profiles; write { BASELINE } { NEW }"},
        {periodic && (r.explain || (r.format != "text" && !table && r.format != "folded")),
         "--interval and --follow write text, CSV, JSON or folded stacks; choose one of those"},
        {r.top && (r.format != "text" || !r.output_file.empty()),
         "--top draws on the terminal; use --follow for files and other formats"},
        {r.format == "pprof" && r.output_file.empty() && isatty(STDOUT_FILENO) != 0,
         "the pprof format is binary; give --output-file"},
    };
    for (const auto& [broken, text] : rules)
        if (broken)
            fail_usage("{}", text);
    check_sort_keys(how.sort);
}

void derive_needs(opreport_request& r)
{
    layout& how = r.how;
    profile_options& o = r.report.options;
    r.symbols = r.symbols || how.details || r.call_graph || how.inclusive || how.inlines || r.explain ||
                r.top || r.format == "xml" || is_stack_format(r.format);
    how.show_address = how.show_address || how.details;
    how.threshold = r.report.threshold;
    o.symbols = r.symbols;
    o.addresses = how.details || r.format == "html";
    o.code = how.details && r.format == "xml";
    o.lines = how.debug_info || r.explain || r.format == "pprof" || r.format == "html" ||
              std::count(how.sort.begin(), how.sort.end(), "debug") != 0;
    o.inlines = how.inlines || r.format == "pprof";
    o.filter_keeps_stacks = r.call_graph || how.inclusive;
    o.stacks = o.filter_keeps_stacks || is_stack_format(r.format) || r.explain;
}

/// At most 120 slots, each a run of whole intervals.
std::vector<time_span> timeline_of(std::vector<time_span> intervals)
{
    constexpr size_t most_slots = 120;
    std::sort(intervals.begin(), intervals.end(), [](auto& a, auto& b) { return a.start < b.start; });
    std::vector<time_span> slots(std::min(most_slots, intervals.size()));
    for (size_t i = 0; i < intervals.size(); ++i)
        slots[i * slots.size() / intervals.size()].widen(intervals[i]);
    return slots;
}

int run_differential(const opreport_request& r, report_source& source, const specification& baseline_spec,
                     output& out)
{
    report_source baseline(r.report, baseline_spec);
    const profile before = baseline.read_some(), after = source.read_some();
    warn_about(before);
    warn_about(after);
    std::vector<difference_row> rows = compare_profiles(before, after, r.how);
    if (r.significant)
        std::erase_if(rows, [](auto& row) { return !row.significant; });
    int status = 0;
    const auto write = [&] {
        if (r.format == "html")
            write_html(after, &before, {}, r.search, out);
        else if (r.format == "csv")
            write_csv(tabulate_difference(before, after, rows, r.how), r.how.header, out);
        else if (r.format == "json")
            write_json(after, tabulate_difference(before, after, rows, r.how), false, out);
        else
            write_difference_text(before, after, rows, r.how, out);
    };
    out.write_then_warn(write, [&] {
        for (const difference_row& row : rows) {
            if (r.fail_above && row.points > *r.fail_above) {
                warn(strf(
                    "regression: {} rose by {:.2f} points, which is more than noise and than --fail-above={}",
                    after.functions[row.after->function].name, row.points, *r.fail_above));
                status = 1;
            }
        }
    });
    return status;
}

void warn_about_report(const profile& p, const opreport_request& r)
{
    warn_about(p);
    if (r.how.debug_info || r.how.inlines)
        warn_about_lines(p);
    if (r.report.options.filter_keeps_stacks)
        warn_if_stackless(p);
    // Idle time is kernel code too, and would be all that the note is about.
    if (r.symbols && !r.explain && !r.report.options.include_idle)
        warn_about_timer(p);
}

/// The format never follows from the file's name, since scripts rely on text.
void warn_about_extension(const opreport_request& r)
{
    constexpr std::pair<std::string_view, std::string_view> formats[] = {
        {".html", "html"},   {".htm", "html"},      {".json", "json"},
        {".csv", "csv"},     {".xml", "xml"},       {".pb.gz", "pprof"},
        {".pprof", "pprof"}, {".folded", "folded"}, {".collapsed", "folded"}};
    if (r.has_chosen_format || r.explain)
        return;
    for (const auto& [extension, format] : formats)
        if (lower(r.output_file).ends_with(extension))
            warn(strf("{} gets plain text; add --format={}", r.output_file, format));
}

} // namespace

void write_report(const profile& p, const opreport_request& r, output& out, bool periodic, bool first)
{
    if (r.explain) {
        write_explanation(p, out);
    } else if (r.format == "csv" || r.format == "json") {
        record_table table = r.symbols ? tabulate_symbols(p, r.how) : tabulate_images(p, r.how);
        if (r.format == "json")
            return write_json(p, table, periodic, out);
        if (periodic)
            add_time_columns(table, p.data.covered);
        write_csv(table, r.how.header && first, out);
    } else if (r.format == "xml") {
        write_xml(p, r.how, r.report, r.call_graph, out);
    } else if (r.format == "folded") {
        write_folded(p, out);
    } else if (r.format == "pprof") {
        write_pprof(p, out);
    } else {
        out.write(first ? "" : "\n");
        (r.call_graph ? write_call_graph_text
         : r.symbols  ? write_symbol_text
                      : write_image_text)(p, r.how, out);
    }
}

int run_opreport(opreport_request request)
{
    derive_needs(request);
    parsed_specification spec = parse_specification(request.report.terms);
    check_flags(request, spec.baseline.has_value());
    warn_about_extension(request);
    spec.main.selects_by_callers =
        request.report.options.filter_keeps_stacks || is_stack_format(request.format);
    if (spec.baseline)
        spec.baseline->selects_by_callers = spec.main.selects_by_callers;
    report_source source(request.report, spec.main);
    if (request.period != 0 || request.follow || request.top)
        return run_periodic_report(request, source);
    request.search.roots = source.opener().finder().named_roots();
    output out(request.output_file);
    if (spec.baseline)
        return run_differential(request, source, *spec.baseline, out);
    const std::vector<time_span> timeline =
        request.format == "html" ? timeline_of(source.intervals()) : std::vector<time_span>();
    const profile p = source.read_some({.timeline = timeline});
    const auto write = [&] {
        if (request.format == "html" && !request.explain)
            write_html(p, nullptr, timeline, request.search, out);
        else
            write_report(p, request, out);
    };
    out.write_then_warn(write, [&] { warn_about_report(p, request); });
    return 0;
}

} // namespace op

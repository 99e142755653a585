#include "libpp/output/formats.h"

#include "libutil++/base/error.h"

namespace op {

// Each is defined in the file of its name, such as csv.cpp.
report_writer write_text, write_xml, write_csv, write_json, write_folded, write_pprof, write_html;

const std::vector<output_format>& output_formats()
{
    static const std::vector<output_format> formats = {
        {.name = "text",
         .title = "text",
         .needs = {.wall = wall_use::if_split},
         .takes = {.call_graph = true, .totals = true, .comparison = true, .series = true, .top = true},
         .write = write_text},
        {.name = "xml",
         .title = "XML",
         .extensions = {".xml"},
         .needs = {.symbols = true, .code_of_details = true},
         .takes = {.call_graph = true},
         .write = write_xml},
        {.name = "csv",
         .title = "CSV",
         .extensions = {".csv"},
         .takes = {.totals = true, .comparison = true, .series = true},
         .write = write_csv},
        {.name = "json",
         .title = "JSON",
         .extensions = {".json"},
         .takes = {.totals = true, .comparison = true, .series = true},
         .write = write_json},
        {.name = "folded",
         .title = "folded stacks",
         .extensions = {".folded", ".collapsed"},
         .needs = {.symbols = true, .stacks = true, .stack_addresses = false, .wall = wall_use::alone},
         .takes = {.call_graph = true, .totals = true, .series = true},
         .write = write_folded},
        {.name = "pprof",
         .title = "pprof",
         .extensions = {".pb.gz", ".pprof"},
         .needs = {.symbols = true,
                   .lines = true,
                   .inlines = true,
                   .stacks = true,
                   .all_labels = true,
                   .filter_takes_inlined = true,
                   .wall = wall_use::always},
         .takes = {.call_graph = true, .totals = true},
         .is_binary = true,
         .write = write_pprof},
        {.name = "html",
         .title = "HTML",
         .extensions = {".html", ".htm"},
         .needs = {.symbols = true,
                   .lines = true,
                   .inlines = true,
                   .stacks = true,
                   .all_labels = true,
                   .timeline = true,
                   .costs = true,
                   .short_names = true,
                   .filter_takes_inlined = true,
                   .warnings = true,
                   .wall = wall_use::always},
         .takes = {.call_graph = true, .row_layout = false, .comparison = true},
         .write = write_html},
    };
    return formats;
}

namespace {

/// "a, b or c".
std::string as_alternatives(strings words)
{
    if (words.size() < 2)
        return join(words, "");
    const std::string last = words.back();
    words.pop_back();
    return join(words, ", ") + " or " + last;
}

} // namespace

const output_format& output_format_named(const std::string& name)
{
    for (const output_format& format : output_formats())
        if (format.name == lower(trim(name)))
            return format;
    fail_usage("--format must be {}", output_format_names());
}

std::string output_format_names()
{
    strings names;
    for (const output_format& format : output_formats())
        names.push_back(format.name);
    return as_alternatives(names);
}

std::string output_format_titles(bool format_takes::*flag, bool takes_it)
{
    strings titles;
    for (const output_format& format : output_formats())
        if (format.takes.*flag == takes_it)
            titles.push_back(format.title);
    return as_alternatives(titles);
}

} // namespace op

// The HTML report: one page that holds its style, its script, and the profile as JSON.
#include "libpp/output/header.h"
#include "libpp/output/html_sources.h"
#include "libpp/output/html_stacks.h"
#include "libpp/output/report.h"
#include "libpp/select/times.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

using nlohmann::json;

// The build makes string literals of the files in html/.
const char* const page_template =
#include "report_html.inc"
    ;
const char* const page_style =
#include "report_css.inc"
    ;
const char* const page_script =
#include "report_js.inc"
    ;

/// What report.js reads.
json page_data(const report& wanted)
{
    const profile& sampled = wanted.sampled;
    const profile* baseline = wanted.compared ? &wanted.compared->baseline : nullptr;
    json page = {{"header", header_lines(sampled)},
                 {"host", printable(distinct_cpus(sampled).at(0)->host)},
                 {"slots", json::array()}};
    page["unit"] = page_unit_of(sampled.events[0]);
    for (const time_span& slot : wanted.timeline)
        page["slots"].push_back(
            {format_time(slot.start), format_time(slot.end), slot.length() / millisecond});

    html_stacks stacks(sampled, baseline);
    const std::vector<u32> frames = stacks.add_frames(sampled);
    page["samples"] = stacks.add_samples(sampled, frames);
    page["sources"] = html_source_excerpts(sampled, frames, wanted.origin.search);
    const bool has_waits = sampled.waits.total != 0 || (baseline && baseline->waits.total != 0);
    if (has_waits)
        page["own"] = stacks.add_own_samples(sampled, frames);
    if (baseline) {
        const std::vector<u32> baseline_frames = stacks.add_frames(*baseline);
        page["baseline"] = stacks.add_samples(*baseline, baseline_frames);
        if (has_waits)
            page["baselineOwn"] = stacks.add_own_samples(*baseline, baseline_frames);
    }
    stacks.describe(page);
    return page;
}

/// With no "<" left in it, no name can end the script element that holds the data.
std::string as_script_text(const json& data)
{
    constexpr int on_one_line = -1;
    std::string text;
    for (const char letter :
         data.dump(on_one_line, ' ', /*ensure_ascii=*/false, json::error_handler_t::replace)) {
        if (letter == '<')
            text += "\\u003c";
        else
            text += letter;
    }
    return text;
}

} // namespace

void write_html(const report& wanted, output& out)
{
    const std::string data = as_script_text(page_data(wanted));
    std::string_view rest = page_template;
    const auto replace_next = [&](std::string_view placeholder, std::string_view text) {
        const size_t start = rest.find(placeholder);
        out.write(rest.substr(0, start));
        out.write(text);
        rest.remove_prefix(start + placeholder.size());
    };
    replace_next("/*STYLE*/", page_style);
    replace_next("/*DATA*/", data);
    replace_next("/*SCRIPT*/", page_script);
    out.write(rest);
}

} // namespace op

// The HTML report: one page that holds its style, its script, and the profile as JSON.
#include "libpp/output/html_heading.h"
#include "libpp/output/html_samples.h"
#include "libpp/output/html_sources.h"
#include "libutil++/base/error.h"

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

/// What html/data.js describes.
json page_data(const report& wanted)
{
    std::vector<const profile*> sides{&wanted.sampled};
    if (wanted.compared)
        sides.push_back(&wanted.compared->baseline);
    const bool is_flat = std::ranges::any_of(sides, [](const profile* side) { return !side->has_stacks; });

    html_functions functions(sides, wanted.how.long_names);
    const html_stacks stacks(sides, functions, is_flat && wanted.compared);
    if (stacks.shortened_percent > 0)
        warn(strf(
            "the page has room for {} frames, so the rarest stacks, with {:.1f}% of the samples, lack some "
            "callers, whose totals are too low; narrow the report with --since, a label or -i",
            html_stacks::usual_node_limit, stacks.shortened_percent));

    json page = {{"threshold", wanted.how.threshold}, {"onlySignificant", wanted.origin.only_significant}};
    describe_subject(page, wanted);
    functions.describe(page);
    describe_frames(page, sides, stacks, wanted.origin.search);
    describe_samples(page, sides, stacks);
    page["warnings"] = wanted.origin.warnings ? wanted.origin.warnings->texts() : strings();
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

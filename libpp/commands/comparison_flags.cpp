#include "libpp/commands/comparison_flags.h"

#include "libutil++/base/error.h"
#include "libutil++/base/quantity.h"

#include <charconv>

namespace op {
namespace {

compared_figure parse_compared_figure(const std::string& value)
{
    const std::string word = lower(trim(value));
    if (word == "cost")
        return compared_figure::cost;
    if (word == "share")
        return compared_figure::share;
    fail_usage("--compare: '{}' is not valid; give cost or share", value);
}

/// A cost can rise by more than 100%, which a share cannot.
double parse_limit(const std::string& value)
{
    std::string_view digits = trim(value);
    if (digits.ends_with('%'))
        digits.remove_suffix(1);
    constexpr double most_percent = 1e9;
    double percent = 0;
    const bool is_number =
        std::from_chars(digits.begin(), digits.end(), percent, std::chars_format::fixed).ptr == digits.end();
    const bool is_beyond_shares = is_number && percent > 100 && percent <= most_percent;
    return is_beyond_shares ? percent : parse_percent("--fail-above", value);
}

} // namespace

option_table comparison_options(opreport_request& request)
{
    constexpr u64 highest_status = 255;
    return {
        {"compare", 0, "WHAT", "compare two profiles by cost, or by share (the default)",
         [&](const std::string& value) { request.compare = parse_compared_figure(value); }},
        {"significant", 0, nullptr, "keep only differences larger than noise",
         set_flag(request.only_significant)},
        {"fail-above", 0, "N", "fail if a share rose by over N points, or a cost by over N% of the total",
         [&](const std::string& value) { request.fail_above = parse_limit(value); }},
        {"fail-with", 0, "STATUS", "the exit status for a regression, instead of 1",
         [&](const std::string& value) {
             request.fail_with = static_cast<int>(parse_in_range("--fail-with", value, 1, highest_status));
         }},
    };
}

void check_comparison_flags(const opreport_request& request, bool is_differential)
{
    const layout& how = request.how;
    if (!request.compares_cost() && request.fail_above > 100)
        fail_usage("--fail-above: '{}' is not valid; give a number from 0 to 100",
                   request.fail_above.value_or(0));
    if (!is_differential) {
        if (request.only_significant || request.fail_above)
            fail_usage("--significant and --fail-above compare two profiles; write {{ BASELINE }} {{ NEW }}");
        if (request.compare || request.fail_with)
            fail_usage("--compare and --fail-with need two profiles; write {{ BASELINE }} {{ NEW }}");
        return;
    }
    if (!how.symbols && request.report.options.group_keys.empty())
        fail_usage("a differential profile needs a list of symbols; add --symbols");
    const bool is_plain_list =
        !how.call_graph && !how.details && !how.inclusive && !request.is_series() && !request.explain;
    if (!is_plain_list || !request.format().takes.comparison)
        fail_usage("a differential profile is a plain list of symbols, as {}; leave out the other flags",
                   output_format_titles(&format_takes::comparison));
    if (request.compares_cost() && (how.accumulated || how.global_percent))
        fail_usage("--compare=cost shows no shares; leave out --accumulated and --global-percent");
}

} // namespace op

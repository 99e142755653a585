#include "libpp/output/layout.h"

#include <cmath>

namespace op {
namespace {

/// The limits are the numbers that would round up to one digit more.
std::string percent_digits(double magnitude)
{
    if (magnitude <= 0.001)
        return strf("{:.1e}", magnitude);
    if (magnitude < 99.99995)
        return strf("{:.4f}", magnitude);
    if (magnitude < 999.9995)
        return strf("{:.3f}", magnitude);
    return strf("{:.1f}", magnitude);
}

} // namespace

std::string format_percent(double percent, bool with_sign)
{
    if (percent == 0)
        return "      0";
    std::string text = percent_digits(std::abs(percent));
    if (percent < 0)
        text.insert(0, "-");
    else if (with_sign)
        text.insert(0, "+");
    return strf("{:>7}", text);
}

std::string format_address(u64 address)
{
    return strf("{:08x}", address);
}

std::string shown_name(const std::string& path, const layout& how)
{
    return how.long_names ? path : std::string(base_name(path));
}

std::string shown_location(const source_line& where, const layout& how)
{
    if (where.line == 0)
        return "(no location information)";
    return strf("{}:{}", printable(shown_name(where.file, how)), where.line);
}

std::string inlined_in(const profile& sampled, u32 function_number)
{
    strings hosts;
    u32 host = sampled.functions[function_number].inlined_into;
    while (host != no_index) {
        hosts.push_back(sampled.functions[host].name);
        host = sampled.functions[host].inlined_into;
    }
    return join(hosts, " in ");
}

} // namespace op

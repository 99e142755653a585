#pragma once

#include <string>
#include <string_view>

#include <fmt/core.h>

namespace op {

/// fmt's formatter, compiled once, so that static builds need no libfmt.a.
std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

template <typename... Args>
std::string strf(fmt::format_string<Args...> pattern, Args&&... arguments)
{
    return format_arguments(pattern, fmt::make_format_args(arguments...));
}

} // namespace op

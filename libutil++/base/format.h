#pragma once

#include <string>
#include <string_view>

#include <fmt/core.h>

namespace op {

/// fmt::vformat(), compiled once in format.cpp, so that static builds need no libfmt.a.
std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

/// Formats as fmt::format() does.
template <typename... Args>
std::string strf(fmt::format_string<Args...> pattern, Args&&... arguments)
{
#if FMT_VERSION >= 100000
    const fmt::string_view text = pattern.get();
#else
    const fmt::string_view text = pattern;
#endif
    return format_arguments(text, fmt::make_format_args(arguments...));
}

} // namespace op

#pragma once

#include "libpp/profile/profile.h"

namespace op {

/// Whose code a function is.
enum class code_kind : u8 {
    own,     ///< the profiled program's
    library, ///< installed, or compiled in from a library's headers or sources
    kernel,
    jit,  ///< compiled at run time, or interpreted
    other ///< no code, or code that cannot be placed
};

inline bool is_users_code(code_kind kind)
{
    return kind == code_kind::own || kind == code_kind::jit;
}

/// Where a function's sampled lines are.
struct function_lines {
    u32 source = no_index; ///< in `profile::source_files`
    u32 first = 0;
    u32 last = 0;
};

/// For each of the profile's functions. It must have sites.
std::vector<function_lines> lines_of_functions(const profile& sampled);

/// For each of the profile's functions. The table in doc/html.md gives the rules.
std::vector<code_kind> kinds_of_functions(const profile& sampled, const std::vector<function_lines>& lines);

} // namespace op

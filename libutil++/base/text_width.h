#pragma once

#include "libutil++/base/text.h"

/// Fitting text to a terminal. The text must be printable().
namespace op {

/// How many columns it takes: two for an East Asian character, and one for any other.
size_t columns_of(std::string_view text);

/// The text itself if it fits, or else as much of its start as does, and "...".
std::string with_end_cut(std::string_view text, size_t columns);
/// The same, but it keeps the end, which says most in a path or a qualified name.
std::string with_start_cut(std::string_view text, size_t columns);

/// Breaks at blanks, and within a word only if that is longer than a line.
strings wrapped_lines(std::string_view text, size_t columns);

} // namespace op

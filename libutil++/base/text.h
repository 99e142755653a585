#pragma once

#include "libutil++/base/address.h"
#include "libutil++/base/format.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace op {

using strings = std::vector<std::string>;

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
/// Removes and returns the text before the first `separator`.
std::string_view take_until(std::string_view& text, char separator);
/// Removes and returns the first line, which ends at LF, CRLF or CR.
std::string_view take_line(std::string_view& text);
/// Removes and returns the next run of non-blank characters.
std::string_view take_word(std::string_view& text);
/// Trimmed, non-empty items. A backslash protects a separator.
strings split_list(std::string_view text, char separator = ',');
/// What split_list() takes apart again.
std::string join_list(const strings& items);
void append_list(strings& list, std::string_view text);
std::string join(const strings& items, std::string_view separator);
std::string_view base_name(std::string_view path);
/// Empty for a path without a slash, and for the root's children.
std::string folder_of(std::string_view path);

/// The whole text as a number. "0x" selects hexadecimal whatever the base.
std::optional<u64> parse_number(std::string_view text, int base = 10);
std::string to_hex(std::string_view bytes);

/// Equal, or matching as a shell pattern in which `*` also crosses slashes.
bool glob_matches(const std::string& pattern, const std::string& text);
bool any_glob_matches(const strings& patterns, const std::string& text);

/// Valid UTF-8 without control characters: every other byte becomes \xNN.
std::string printable(std::string_view bytes);

} // namespace op

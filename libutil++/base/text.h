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
/// Some editors start a UTF-8 file with one.
std::string_view without_byte_order_mark(std::string_view text);
std::string lower(std::string_view text);
/// Removes and returns the text before the first `separator`.
std::string_view take_until(std::string_view& text, char separator);
/// Removes and returns the first line, which ends at LF, CRLF or CR.
std::string_view take_line(std::string_view& text);
/// Removes and returns the next run of non-blank characters.
std::string_view take_word(std::string_view& text);
/// The trimmed, non-empty items of a list. A separator that follows a backslash is part of its item.
strings split_list(std::string_view text, char separator = ',');
/// The inverse of split_list(): joins with commas, and escapes those within items.
std::string join_list(const strings& items);
/// Adds the items of a comma-separated `text` to `list`.
void append_list(strings& list, std::string_view text);
std::string join(const strings& items, std::string_view separator);
/// The part after the last slash.
std::string_view base_name(std::string_view path);
/// The part before the last slash. Empty for "name" and for "/name".
std::string folder_of(std::string_view path);

/// The whole text as a number. "0x" selects hexadecimal whatever the base.
std::optional<u64> parse_number(std::string_view text, int base = 10);
/// Two lower-case digits for each byte.
std::string to_hex(std::string_view bytes);

/// Equal, or matching as a shell pattern in which `*` also crosses slashes.
bool glob_matches(const std::string& pattern, const std::string& text);
bool any_glob_matches(const strings& patterns, const std::string& text);

/// Makes untrusted text safe to show. Valid UTF-8 is kept, except for control characters and those that
/// break or reorder a line. Any other byte becomes \xNN.
std::string printable(std::string_view bytes);

} // namespace op

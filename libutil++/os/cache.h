#pragma once

#include "libutil++/base/text.h"

/// Results that take long to work out, kept between runs. A cache only saves time: whatever is wrong with it,
/// these functions say nothing, and act as if it were empty. doc/manual.md tells where it is.
///
/// A key must hold all that the result depends on. An entry serves only the user and the very executable that
/// stored it, so it may be in any native form. Any thread may call these.
namespace op {

std::optional<std::string> load_cached(std::string_view key);
void store_cached(std::string_view key, std::string_view result);

/// For the rest of this process.
void turn_cache_off();
bool is_cache_turned_off();
/// If it is not, no key need be worked out. This looks at the home folder, and so may block.
bool is_cache_on();

/// The open file's inode, size and times, for a key. Nothing if the cache is off, or the file has changed so
/// lately that a further change might leave those times as they are.
std::optional<std::string> version_of_file(int fd);

} // namespace op

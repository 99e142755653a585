#pragma once

#include <string_view>

namespace op {

/// perf stores every build-id in a field of this many bytes.
constexpr size_t perf_build_id_size = 20;

/// Whether `found`, the build-id of a file, is the one that a session or a perf recording has as `recorded`.
/// Both are raw bytes. perf cuts a longer build-id to its field, and old perf also padded a
/// shorter one with zeros. An empty build-id matches only another empty one.
bool is_same_build_id(std::string_view recorded, std::string_view found);

} // namespace op

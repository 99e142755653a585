#pragma once

#include <string>
#include <string_view>

namespace op {

/// zlib's levels.
enum class gzip_effort { fastest = 1, usual = 6 };

/// Throws for 4 GB or more.
std::string gzipped(std::string_view bytes, gzip_effort effort);

} // namespace op

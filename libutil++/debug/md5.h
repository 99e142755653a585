#pragma once

#include <string>
#include <string_view>

namespace op {

/// The 16 bytes of RFC 1321's digest, by which DWARF 5 knows a source file.
std::string md5_of(std::string_view bytes);

} // namespace op

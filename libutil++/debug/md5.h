#pragma once

#include <string>
#include <string_view>

namespace op {

/// The 16 raw bytes of the MD5 digest, which is DWARF 5's checksum of a source file.
std::string md5_of(std::string_view bytes);

} // namespace op

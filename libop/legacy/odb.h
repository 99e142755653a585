#pragma once

#include "libutil++/base/address.h"

#include <string>
#include <string_view>
#include <vector>

namespace op {

/// One of OProfile's sample files, versions 0x11 to 0x13.
struct odb_file {
    u32 version = 0;
    u32 cpu_type = 0;
    u32 event_code = 0, unit_mask = 0, count = 0;
    bool is_kernel = false, callee_is_kernel = false;
    double mhz = 0;
    u64 mtime = 0;
    u64 anon_start = 0, callee_anon_start = 0;
    bool has_local_layout = false; ///< it was read from bytes that encode_odb() would lay out alike
    std::vector<std::pair<u64, u32>> entries; ///< key and samples; a key may repeat
};

/// The version, the byte order and the word size are told from the bytes. Throws, with the cause, on anything
/// else.
odb_file decode_odb(std::string_view bytes);

/// In the same version, little-endian, with 8-byte alignment.
std::string encode_odb(const odb_file& file);

} // namespace op

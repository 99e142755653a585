#pragma once

#include "libutil++/base/address.h"

#include <string>
#include <string_view>
#include <vector>

namespace op {

/// One of OProfile's sample files, versions 0x11 to 0x13. OProfile calls the format ODB: a header, and a hash
/// table from places to samples. Both are C structs, laid out as the recording machine's compiler chose.
struct odb_file {
    struct entry {
        /// An offset in the image. In a call graph file, the caller's is in the upper half and the callee's
        /// in the lower.
        u64 key = 0;
        u32 samples = 0;
    };

    u32 version = 0;
    u32 cpu_type = 0; ///< OProfile's number for it
    u32 event_code = 0;
    u32 unit_mask = 0;
    u32 count = 0; ///< events for each sample
    bool is_kernel = false;
    bool callee_is_kernel = false;
    double mhz = 0;
    u64 mtime = 0; ///< of the sampled binary, in seconds
    u64 anon_start = 0;
    u64 callee_anon_start = 0;
    bool has_local_layout = false; ///< it was read from bytes that encode_odb() would lay out alike
    std::vector<entry> entries;    ///< a key may repeat
};

/// The version, the byte order and the word size are told from the bytes. Throws, with the cause, on anything
/// else.
odb_file decode_odb(std::string_view bytes);
/// The same for a file. The error does not name it.
odb_file read_odb(const std::string& path);

/// In the same version, little-endian, with 8-byte alignment.
std::string encode_odb(const odb_file& file);

} // namespace op

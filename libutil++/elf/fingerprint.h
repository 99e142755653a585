#pragma once

#include "libutil++/elf/elf_file.h"

namespace op {

/// Identifies an ELF file by its content. A build-id can be missing, short or shared, so the content is
/// hashed too, in three parts that survive `strip` separately. A hash is 0 where the file lacks that part, or
/// where only the build-id is known.
struct fingerprint {
    static constexpr size_t shortest_strong_id = 8; ///< in bytes

    std::string build_id;
    u64 code = 0;  ///< the loaded bytes
    u64 names = 0; ///< names and addresses of the functions in .symtab
    u64 lines = 0; ///< .debug_line, for a file whose build-id is missing or short

    bool operator==(const fingerprint&) const = default;
    /// Whether the other is the same build, stripped or not. Needs hashes on both sides.
    bool same_build(const fingerprint& other) const;
    /// Whether the build-id is long enough to search by.
    bool has_strong_id() const { return build_id.size() >= shortest_strong_id; }
};

/// Reads the file in small pieces, and at most 256 MB of each part, unless the cache has the result.
fingerprint take_fingerprint(int fd, const elf_file& elf);
/// As if the file had these segments in the place of its own.
fingerprint take_fingerprint(int fd, const elf_file& elf, const load_segments& segments);

} // namespace op

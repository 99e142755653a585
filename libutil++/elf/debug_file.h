#pragma once

#include "libutil++/elf/elf_file.h"
#include "libutil++/os/file.h"

namespace op {

/// An open file, and its path for messages.
struct named_file {
    unique_fd fd;
    std::string path;

    explicit operator bool() const { return bool(fd); }
};

/// Where a debug folder keeps the file with this build-id, such as "/.build-id/ab/cdef.debug".
std::string build_id_path(std::string_view build_id, std::string_view ending = ".debug");
/// The file name in .gnu_debuglink; empty if there is none, or if it holds a slash.
std::string debug_link_name(const elf_file& binary);

/// The note in which BOLT records its command line. Empty unless BOLT has rewritten the file.
std::string bolt_note_of(const elf_file& elf);

/// Where a binary's separate debug file may be. `paths` are the binary's own, and `roots` are prefixes of
/// /usr/lib/debug.
strings debug_file_candidates(const elf_file& binary, const strings& paths, const strings& roots);

/// Whether the file holds the debug data of exactly this binary. Without a build-id that is long enough to
/// trust, the CRC in .gnu_debuglink decides. The code sections must have the same addresses and sizes in any
/// case, and after BOLT the file must be from the same run of it.
bool is_debug_file_of(const elf_file& binary, int fd);

/// The steps of is_debug_file_of(). Only the constructor reads the binary's file.
class debug_file_check {
public:
    /// `binary` must outlive it.
    explicit debug_file_check(const elf_file& binary);

    bool fits_headers(const elf_file& debug) const;
    bool needs_checksum(int fd) const;
    /// Reads all of the file, unless it needs no checksum.
    bool fits_checksum(int fd) const;

private:
    const elf_file& binary_;
    std::string build_id_;
    std::string bolt_note_;
    std::optional<u32> crc_; ///< from .gnu_debuglink
};

} // namespace op

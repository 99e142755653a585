#pragma once

#include "libutil++/elf/elf_file.h"
#include "libutil++/os/file.h"

namespace op {

struct named_file {
    unique_fd fd;
    std::string path;

    explicit operator bool() const { return bool(fd); }
};

/// "/.build-id/ab/cdef.debug"
std::string build_id_path(std::string_view build_id, std::string_view ending = ".debug");
/// The file name in .gnu_debuglink; empty if there is none, or if it holds a slash.
std::string debug_link_name(const elf_file& binary);

/// Where a binary's separate debug file may be. `paths` are the binary's own, and `roots` are prefixes of
/// /usr/lib/debug.
strings debug_file_candidates(const elf_file& binary, const strings& paths, const strings& roots);

/// Whether the file holds the debug data of exactly this binary. The debuglink's checksum decides where there
/// is no build-id to trust; the code sections must lie alike in any case.
bool is_debug_file_of(const elf_file& binary, int fd);

} // namespace op

#pragma once

#include "libutil++/elf/debug_file.h"

/// dwz moves the DWARF that several debug files have in common into one shared file, which DWARF 5 calls a
/// supplementary file. Each of them then links to it, in .gnu_debugaltlink or in .debug_sup.
namespace op {

struct dwz_link {
    std::string name; ///< an absolute path, or one relative to the file that has the link
    std::string id;   ///< the shared file's build-id, or the checksum in .debug_sup
};

/// Both parts are empty if the section is missing or damaged.
dwz_link parse_debug_sup(std::string_view section);

/// What a link to this file has as its `id`.
std::string id_of_dwz_file(const elf_file& elf);

/// Where the shared file may be, the place that the link names first. `linking_path` is of the file that has
/// the link.
strings dwz_file_candidates(const dwz_link& link, const std::string& linking_path, const strings& folders);

/// The smallest ELF file that libdw accepts as DWARF, to stand in for a shared file that is missing.
unique_fd empty_dwarf_file();

} // namespace op

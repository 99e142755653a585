#pragma once

#include "libutil++/elf/elf_file.h"
#include "libutil++/os/file.h"

namespace op {

/// For a file without usable section headers, as sstrip leaves it: a temporary copy that has them again, as
/// far as its program headers and PT_DYNAMIC tell. libbfd and libelf can then read its code, dynamic symbols
/// and PLT as they read any other's. All offsets and addresses stay the same. Not for the collector.
unique_fd copy_with_section_headers(int fd, const elf_file& elf);

} // namespace op

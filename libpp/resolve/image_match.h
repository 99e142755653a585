#pragma once

#include "libop/model/image.h"
#include "libutil++/elf/elf_file.h"

namespace op {

/// Also one that was imported without its bytes.
bool is_vdso(const image& wanted);
/// Whether neither its build-id nor its content is known.
bool is_unverifiable(const image& wanted);
/// Empty if the file is the build that was sampled; otherwise how it differs.
std::string mismatch_of(const image& wanted, int fd, const elf_file& elf);

} // namespace op

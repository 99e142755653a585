#pragma once

#include "libop/model/recording_info.h"
#include "libpp/resolve/binary_finder.h"
#include "libpp/resolve/opened_image.h"

namespace op {

/// Finds and opens the ELF file of a program, library, vDSO, module or kernel. If there is no usable file,
/// the result has no source and tells why. Debug files are sought on demand, so the finder must outlive that
/// use.
std::shared_ptr<opened_image> open_elf_image(const image& wanted, const recording_info& recording,
                                             binary_finder& finder);

} // namespace op

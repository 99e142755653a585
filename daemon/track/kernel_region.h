#pragma once

#include "daemon/track/live_image.h"
#include "libutil++/base/range_map.h"
#include "libutil++/symbols/kallsyms_table.h"

namespace op {

/// Kernel addresses that belong to one image. An offset in the image is an address minus `base`.
struct kernel_region {
    image_pointer image;
    u64 base = 0;

    code_place place_of(runtime_address address) const
    {
        return {image.get(), file_offset(address.value - base)};
    }
};

/// Names offsets from the address `base` by the symbols in [base, end).
kernel_namer names_between(std::shared_ptr<const kallsyms_table> table, u64 base, u64 end);

} // namespace op

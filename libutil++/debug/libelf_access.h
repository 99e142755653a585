#pragma once

#include "libutil++/elf/elf_bytes.h"

#include <gelf.h>

namespace op {

/// What libelf has loaded. Empty if `data` is null, or stands for a section that takes no room in the file.
inline std::string_view bytes_of_elf_data(const Elf_Data* data)
{
    if (!data || !data->d_buf)
        return {};
    return {static_cast<const char*>(data->d_buf), data->d_size};
}

} // namespace op

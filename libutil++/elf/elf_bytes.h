#pragma once

#include "libutil++/base/bytes.h"
#include "libutil++/elf/elf_file.h"

namespace op {

/// A reader of bytes from this file, in its byte order.
inline byte_reader elf_byte_reader(const elf_file& elf, std::string_view bytes)
{
    return byte_reader(bytes, elf.big_endian() ? std::endian::big : std::endian::little);
}

/// What libelf has loaded. Empty if `data` is null, or stands for a section that takes no room in the file.
inline std::string_view bytes_of_elf_data(const Elf_Data* data)
{
    if (!data || !data->d_buf)
        return {};
    return {static_cast<const char*>(data->d_buf), data->d_size};
}

} // namespace op

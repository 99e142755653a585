#pragma once

#include "libutil++/base/bytes.h"
#include "libutil++/elf/elf_file.h"

namespace op {

/// A reader of bytes from this file, in its byte order.
inline byte_reader elf_byte_reader(const elf_file& elf, std::string_view bytes)
{
    return byte_reader(bytes, elf.big_endian() ? std::endian::big : std::endian::little);
}

} // namespace op

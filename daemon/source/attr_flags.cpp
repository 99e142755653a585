#include "daemon/source/attr_flags.h"

#include <bit>
#include <cstddef>

namespace op {
namespace {

size_t byte_of_attr_flag(attr_flag flag)
{
    constexpr size_t first_flag_byte = offsetof(perf_event_attr, read_format) + sizeof(u64);
    return first_flag_byte + static_cast<size_t>(flag) / 8;
}

/// Bit fields fill a byte from its top on a big-endian machine, and otherwise from its bottom.
u8 mask_of_attr_flag(attr_flag flag)
{
    const unsigned place = static_cast<unsigned>(flag) % 8;
    return static_cast<u8>(std::endian::native == std::endian::big ? 0x80U >> place : 1U << place);
}

} // namespace

bool has_attr_flag(const perf_event_attr& attr, attr_flag flag)
{
    return (reinterpret_cast<const u8*>(&attr)[byte_of_attr_flag(flag)] & mask_of_attr_flag(flag)) != 0;
}

void set_attr_flag(perf_event_attr& attr, attr_flag flag, bool is_on)
{
    u8& byte = reinterpret_cast<u8*>(&attr)[byte_of_attr_flag(flag)];
    byte = is_on ? byte | mask_of_attr_flag(flag) : byte & ~mask_of_attr_flag(flag);
}

} // namespace op

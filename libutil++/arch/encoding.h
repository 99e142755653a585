#pragma once

#include "libutil++/base/bytes.h"

/// Tools for decoding machine instructions.
namespace op {

/// The bits that make a word a certain instruction. The bits outside `mask` are its operands.
struct instruction_encoding {
    u32 mask;
    u32 bits;

    constexpr bool matches(u32 word) const { return (word & mask) == bits; }
};

/// word[high:low], as the manuals write it.
constexpr u32 bit_field(u32 word, int high, int low)
{
    return word >> low & UINT32_MAX >> (31 - high + low);
}

constexpr bool has_bit(u64 word, int number)
{
    return (word >> number & 1) != 0;
}

/// Reads the lowest `width` bits as a two's complement number.
constexpr i64 sign_extended(u32 value, int width)
{
    return static_cast<i32>(value << (32 - width)) >> (32 - width);
}

/// The little-endian 32-bit word at this position; 0 if the code ends before it does.
inline u32 code_word_at(std::string_view code, size_t position)
{
    return position + sizeof(u32) <= code.size() ? byte_reader(code).skip(position).get<u32>() : 0;
}

} // namespace op

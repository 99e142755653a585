#pragma once

#include "libutil++/arch/encoding.h"

#include <bit>

/// What the 32-bit ARM files of several folders share.
namespace op::arm {

/// Instructions, DWARF and perf number the registers alike.
constexpr u8 fp = 11, sp = 13, lr = 14, pc = 15;
constexpr u8 register_count = 16;

/// The size of a register, and of an instruction of the ARM (not the Thumb) instruction set.
constexpr u8 word_size = 4;
/// An ARM instruction that reads the pc gets its own address plus this.
constexpr u8 pc_read_ahead = 8;

/// The constant operand of an ARM data-processing instruction: 8 bits, rotated right by an even count.
constexpr u32 rotated_immediate(u32 instruction)
{
    return std::rotr(bit_field(instruction, 7, 0), 2 * static_cast<int>(bit_field(instruction, 11, 8)));
}

} // namespace op::arm

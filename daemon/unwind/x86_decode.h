#pragma once

#include "libutil++/base/address.h"

#include <optional>
#include <string_view>

namespace op {

/// The fields of an x86-64 instruction.
struct x86_instruction {
    /// Which escape bytes precede the opcode. `vector` is for all that have a VEX or an EVEX prefix.
    enum class opcode_map : u8 { one_byte, two_bytes, three_bytes, vector };
    static constexpr u8 no_register = 0xff;

    opcode_map map = opcode_map::one_byte;
    u8 opcode = 0;
    u8 size = 0;          ///< in bytes
    bool is_wide = false; ///< its operands have 64 bits (REX.W)

    // Registers have the numbers of the encoding, with the bits that REX adds.
    u8 opcode_register = 0;  ///< the opcode's lowest 3 bits, for those that name a register so
    u8 reg = no_register;    ///< ModRM.reg; for some opcodes its lowest 3 bits choose the operation
    u8 direct = no_register; ///< ModRM.rm, if that operand is a register
    u8 base = no_register;   ///< if that operand is in memory, at just base + displacement
    i64 displacement = 0;
    i64 immediate = 0; ///< also a jump's distance from the next instruction
};

/// The instruction that `code` starts with. Nothing if it is cut short or not known.
std::optional<x86_instruction> decode_x86_64(std::string_view code);
/// The same for 32-bit code, as far as compilers use it.
std::optional<x86_instruction> decode_x86_32(std::string_view code);

} // namespace op

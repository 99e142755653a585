#pragma once

#include "libutil++/bfd/op_bfd.h"

namespace op {

struct code_to_disassemble {
    u16 machine; ///< ELF's e_machine
    bool is_64_bit = true, big_endian = false;
    link_address start;
    std::string_view bytes;
    std::string options;
    /// On ARM and AArch64: 't' for Thumb, 'd' for data, anything else for the main instruction set.
    std::function<char(link_address)> kind_at;
    /// The text for a target address, of the instruction that covers [from, from + size).
    std::function<std::string(link_address target, link_address from)> describe;
};

/// Through libopcodes. Throws if it lacks the architecture.
std::vector<instruction> disassemble_code(const code_to_disassemble& code);

/// Such as "elf64-x86-64", as objdump names the format.
std::string format_name_of(u16 machine);

} // namespace op

#pragma once

#include "libutil++/bfd/op_bfd.h"

namespace op {

struct code_to_disassemble {
    u16 machine; ///< ELF's e_machine
    bool is_64_bit = true;
    bool big_endian = false;
    link_address start;
    std::string_view bytes;
    std::string options; ///< those of objdump -M
    /// The letter of the mapping symbol that covers an address: 't' for Thumb code, 'd' for data, and
    /// anything else for the main instruction set. If this is not set, all is in the main instruction set.
    std::function<char(link_address)> kind_at;
    /// The text for an address that the instruction at `from` refers to.
    std::function<std::string(link_address target, link_address from)> describe;
};

/// Uses libopcodes, and throws if that was built without the architecture. Bytes that are no instruction are
/// listed as data.
std::vector<instruction> disassemble_code(const code_to_disassemble& code);

} // namespace op

#pragma once

#include "libutil++/base/bytes.h"

#include <vector>

namespace op {

/// What is needed of a line program's header (DWARF 5, section 6.2.4), under the standard's names.
struct line_header {
    u8 minimum_instruction_length = 1;
    std::int8_t line_base = 0;
    u8 line_range = 1;  ///< never 0
    u8 opcode_base = 1; ///< the first special opcode; never 0
    /// The number of operands of each standard opcode, starting with opcode 1.
    std::string_view standard_opcode_lengths;
    /// By file number. A file without a checksum has an empty one, and before version 5 there are none.
    std::vector<std::string> file_md5s;
    byte_reader opcodes{std::string_view()}; ///< the program itself
};

/// For versions 2 to 5. Throws if the header is cut short. The result points into the bytes.
line_header read_line_header(byte_reader bytes);

} // namespace op

#pragma once

#include "libutil++/base/text.h"

namespace op {

/// How instructions are shown.
struct assembly_style {
    std::string disassembler_options; ///< objdump's -M, separated by commas
    bool raw_bytes = false;           ///< objdump's --show-raw-insn
    bool line_numbers = false;        ///< objdump's -l
};

/// Reads the values of --objdump-params. No objdump is run, so a flag that has no counterpart here is a usage
/// error.
assembly_style parse_objdump_parameters(const strings& parameters);

} // namespace op

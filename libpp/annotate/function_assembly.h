#pragma once

#include "libpp/annotate/assembly_style.h"
#include "libpp/sources/source_files.h"

namespace op {

/// A function's samples, summed over all applications.
struct sampled_function {
    u32 number = 0; ///< in `profile::functions`
    tallies total;
    std::map<link_address, tallies> by_address;
};

/// For the kinds of code whose bytes are often not at hand, the cause and the cure. Otherwise nothing.
std::optional<std::string> why_no_code(const function& failed, const binary& holder);

/// The function's disassembly in objdump's layout, with counts in the margin. The function must have a
/// symbol. If `sources` is not null, each run of instructions follows the source line that it was compiled
/// from. Throws if the code cannot be read or disassembled.
std::string annotated_function(const profile& sampled, const sampled_function& samples,
                               const assembly_style& style, source_finder* sources);

} // namespace op

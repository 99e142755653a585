#pragma once

#include "libop/model/recording_info.h"
#include "libpp/resolve/binary_finder.h"
#include "libutil++/debug/debug_data.h"

/// The sentences that tell why samples have no name or no source line. Each gives a cure only if there is
/// one.
namespace op {

inline constexpr const char* why_module_stubs =
    "they are in stubs that the kernel wrote when it loaded the module";

inline constexpr const char* why_no_lines_after_bolt =
    "BOLT has rewritten it, and no sound DWARF covers these addresses; build it with -gdwarf-4, give "
    "llvm-bolt -update-debug-sections, and add any debug file of the result with --image-path";

/// After a search for the image's binary has failed.
std::string why_not_found(const image& wanted, const search_result& search, const recording_info& recording);

/// For a binary that lacks a symbol table or DWARF.
struct debug_file_advice {
    std::string missing; ///< which debug file is absent or stale; empty if none is known to exist
    std::string why_unnamed;
    std::string why_no_lines;
};

/// `search` is that for the debug file of `binary`, which was found at `path`.
debug_file_advice advise_on_debug_file(const image& wanted, const std::string& path, const elf_file& binary,
                                       const search_result& search);

/// For samples in anonymous memory. `has_names` tells whether a perf map or a jitdump named any code there.
std::string why_unnamed_jit(bool has_names, const recording_info& recording);

/// For a dwz, .dwo or .dwp file: what is wrong with it, what that costs, and the cure.
std::string describe(const missing_debug_file& missing);

} // namespace op

#pragma once

#include "libutil++/symbols/symbol.h"

namespace op {

/// What DWARF tells of a source file.
struct source_record {
    std::string path;         ///< as the compiler opened it, joined to `build_folder`; ".." is kept
    std::string build_folder; ///< where the compiler ran
    std::string md5;          ///< 16 bytes, or empty
    /// For a unit's main file, a number that no other unit of the binary has.
    std::optional<u64> unit;

    auto operator<=>(const source_record&) const = default;
};

/// One level of the source at an address. There are several where calls were inlined.
struct source_frame {
    std::string function; ///< the inlined function, not demangled; empty for the outermost level
    source_line where;    ///< LLVM gives line 0 to code that it merged or moved
    const source_record* record = nullptr; ///< null unless it is from DWARF; owned by what gave the frame
};

/// A file of debug data that a binary refers to, and that cannot be used.
struct missing_debug_file {
    enum class role {
        shared,  ///< what dwz moved out of several files
        split,   ///< one unit's .dwo
        package, ///< the .dwp of all units
    };
    enum class fault { not_found, another_build, unsupported };

    role kind;
    fault cause;
    std::string path;
    bool was_needed = false; ///< whether some look-up so far would have read it

    auto operator<=>(const missing_debug_file&) const = default;
};

} // namespace op

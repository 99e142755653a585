#pragma once

#include "libutil++/bfd/op_bfd.h"

namespace op {

/// An image with whatever gives its names, lines and code, and an account of where that came from.
/// DWARF is sought only when `source` is first asked for a line, which fills in the members about lines.
struct opened_image {
    std::unique_ptr<op_bfd> source; ///< null if nothing describes the image
    std::string binary_path;        ///< empty if no ELF file is used
    std::string debug_path;         ///< of the separate debug file; empty if none was needed or found
    bool lacks_file = false;        ///< the image needs an ELF file, and no usable one was found
    bool holds_stubs = false;       ///< it is a section that the kernel fills when it loads a module

    // Each of these is a path, or a phrase for a source that is no file; empty if there is no source.
    std::string symbols_from;
    std::string lines_from;

    // These are for the user's eyes only.
    std::string why_unnamed;        ///< the cause and the cure, for any samples that get no name
    std::string why_no_lines;       ///< the same, for any that get no line
    std::string missing_debug_file; ///< which one was sought in vain, or was stale
    strings searched;               ///< the places that were tried, and the files that were refused
};

} // namespace op

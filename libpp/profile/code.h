#pragma once

#include "libpp/resolve/image_opener.h"

/// The code that samples fell in, once it is resolved: binaries hold functions, and functions hold sites.
/// They refer to each other by their numbers in a profile's lists. site_resolver makes them.
namespace op {

/// In place of a number in a list: there is none.
constexpr u32 no_index = UINT32_MAX;

struct function;

/// An image as a report shows it: a module's sections are one binary.
struct binary {
    std::string path;
    std::string name; ///< without its folder
    u32 image = 0;    ///< the first of its images, in the loaded samples
    image_kind kind = image_kind::file;
    std::shared_ptr<opened_image> opened; ///< null unless symbols were wanted
    u32 recording = 0;                    ///< one of those that it was sampled in

    // Numbers of selected samples.
    u64 samples = 0;
    u64 unnamed = 0;      ///< those outside any symbol
    u64 undescribed = 0;  ///< those of which no debug data says anything
    u64 in_stubs = 0;     ///< those in PLT stubs, which have no source
    u64 on_line_zero = 0; ///< those in code to which the compiler gave a file but no line

    /// Counts samples under the reason that they have no line, if they have none.
    void count_without_line(const function& holder, const source_line& where, u64 count);
};

/// A source file of one binary. Two of them may turn out to be one file.
struct sampled_source {
    u32 binary = 0;
    std::string shown; ///< as in `source_line::file`
    source_record record;

    auto operator<=>(const sampled_source&) const = default;
};

sampled_source sampled_source_of(u32 binary, const source_frame& level);

/// A symbol, an inlined copy of one, or all of a binary's code that has no name.
struct function {
    u32 binary = 0;
    u32 image = 0;
    std::string name;              ///< for code without a name, the binary's path
    std::string system_name;       ///< not demangled
    link_address start;            ///< as it is shown
    const symbol* found = nullptr; ///< null without a name; for an inlined function, the one that holds it
    op_bfd* source = nullptr;      ///< where `found` is from
    u32 inlined_into = no_index;
    source_line declared;       ///< of its first instruction that has a line, if lines were wanted
    u32 declared_in = no_index; ///< in `profile::source_files`
    bool selected = true;       ///< by -i and -e
    bool is_stub = false;       ///< made by the linker or the module loader
    strings twins;              ///< the names of all identical functions that were folded into this code
};

/// One of the functions that an address lies in, and the line there.
struct site_frame {
    u32 function;
    source_line where;
    u32 source = no_index; ///< in `profile::source_files`; for line 0, the function's file
};

/// A distinct address that was sampled, or is in a stack.
struct site {
    u32 image;
    location where;
    link_address address;
    std::vector<site_frame> frames; ///< innermost first; one, unless inlined calls were wanted
};

} // namespace op

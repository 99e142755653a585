#pragma once

#include "libpp/profile/tallies.h"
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
    bool stands_for_no_stack = false;     ///< it is no code, so it lacks neither names nor lines

    // The selected samples. Each list ends with the last class that has some, so it is empty if none has.
    tallies samples;
    tallies unnamed;      ///< those outside any symbol
    tallies undescribed;  ///< those of which no debug data says anything
    tallies in_stubs;     ///< those in PLT stubs, which have no source
    tallies on_line_zero; ///< those in code to which the compiler gave a file but no line

    /// Counts samples that have no name, and those that have no line under the reason for that.
    void count_gaps(const function& holder, const source_line& where, u32 klass, const tally& amount);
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
    /// It has the samples of all symbols for which name_of_variants() gives its name. `found` is one of them.
    bool stands_for_variants = false;
    strings twins; ///< the names of all identical functions that were folded into this code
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

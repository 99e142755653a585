#pragma once

#include "libutil++/base/text.h"

namespace op {

struct source_line {
    std::string file; ///< empty if not known
    u32 line = 0;

    bool operator==(const source_line&) const = default;
};

/// A function, with names as they are in the image: not demangled, and not yet safe to print.
struct symbol {
    link_address start;
    u64 size = 0;
    std::string name;
    strings aliases;       ///< other names that mean exactly this function
    bool thumb = false;    ///< 32-bit ARM code in the Thumb instruction set
    bool indirect = false; ///< the resolver of an IFUNC

    bool contains(link_address address) const { return address - start < size; }
    bool operator==(const symbol&) const = default;
};

/// The calls that a JIT compiler inlined into one function. They are numbered from 1, and 0 stands for that
/// function itself.
struct saved_inlining {
    struct call {
        u32 caller = 0;       ///< the call that this one lies in, which has a lower number
        std::string function; ///< the callee
        source_line site;     ///< in the caller

        bool operator==(const call&) const = default;
    };
    /// The code from this offset in the function up to the next range's.
    struct range {
        u32 distance = 0;
        u32 call = 0; ///< the innermost one

        bool operator==(const range&) const = default;
    };
    std::vector<call> calls;
    std::vector<range> ranges;

    size_t bytes_in_memory() const
    {
        size_t bytes = calls.size() * sizeof(call) + ranges.size() * sizeof(range);
        for (const call& one : calls)
            bytes += one.function.size() + one.site.file.size();
        return bytes;
    }
    bool operator==(const saved_inlining&) const = default;
};

/// A function whose image no file describes: kernel, module, BPF or JIT code.
struct saved_symbol {
    symbol function;
    std::string code; ///< the machine code; may be empty
    /// Source lines by their offset in the function. Each applies up to the next one's offset.
    std::vector<std::pair<u64, source_line>> lines;
    saved_inlining inlining; ///< within an inlined call, `lines` has the callee's

    bool operator==(const saved_symbol&) const = default;
};

/// Whether this is one of ARM's mapping symbols: $a, $t, $d or $x, with an optional ".suffix". They name no
/// function, but mark where A32 code, Thumb code, data or A64 code starts.
inline bool is_mapping_symbol(std::string_view name)
{
    if (name.size() < 2 || name[0] != '$')
        return false;
    const bool is_known_kind = std::string_view("atdx").find(name[1]) != std::string_view::npos;
    const std::string_view suffix = name.substr(2);
    return is_known_kind && (suffix.empty() || suffix.starts_with('.'));
}

} // namespace op

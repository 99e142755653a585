#pragma once

#include "daemon/interpreter/bpf/abi.h"
#include "libutil++/elf/exported_symbols.h"

#include <span>

namespace op {

/// The line of the bytecode from this position up to the next row's. Line 0 is none.
struct script_line_row {
    i32 position = 0;
    u32 line = 0;

    bool operator==(const script_line_row&) const = default;
};

/// A function that a source file defines.
struct script_definition {
    u32 first_line = 0;
    std::string name;
    std::string qualified_name; ///< with the classes and functions around it

    bool operator==(const script_definition&) const = default;
};

/// What is particular to one interpreter, beside its part of the eBPF program. All input is untrusted.
struct script_runtime {
    script_runtime_id id;
    /// In the name of a library or a small executable that may be this interpreter.
    const char* file_name_part;
    const char* script_suffix;
    /// The exported function that runs bytecode. A file that defines it is this interpreter.
    const char* loop_symbol;
    /// For a 64-bit, little-endian file. Its `state` is a link address. Nothing for an unknown version or
    /// build.
    std::optional<watched_interpreter> (*examine)(const exported_symbols& file);

    /// The rows for a function's line table, in order. `is_cut` says that the table lacks its end.
    std::vector<script_line_row> (*decode_lines)(u32 version, u32 first_line, std::string_view table,
                                                 bool is_cut);
    /// Whether the interpreter made the function for its own use, so that stacks leave it out.
    bool (*is_internal)(std::string_view path, u32 first_line);
    /// Whether that version's names lack the classes around them, which then come from `find_definitions`.
    bool (*has_bare_names)(u32 version);
    std::vector<script_definition> (*find_definitions)(std::string_view source);
};

extern const script_runtime python;

/// In the order of their ids.
inline constexpr const script_runtime* script_runtimes[] = {&python};

} // namespace op

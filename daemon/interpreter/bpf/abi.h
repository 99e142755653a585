#pragma once

// What the eBPF program and the collector tell each other. It is both C and C++.

#include "daemon/interpreter/bpf/python_layout.h"
#include "daemon/source/hook_mark.h"

enum script_limits {
    most_script_frames = 512,
    most_script_name_bytes = 512,
    most_script_path_bytes = 1024,
    most_line_table_bytes = 16384,
    most_watched_interpreters = 4096,
    /// The program remembers which functions it has described, each in the slot that its id gives.
    described_function_slots = 16384,
};

enum script_runtime_id { python_runtime };

/// Which processes an entry of the map `interpreters` is for. The kernel keeps both numbers for each address
/// space. Unlike a pid, they pass to a forked child, change at an exec, and are the same in every namespace.
struct interpreter_key {
    __u64 code_size;   ///< of the executable: end_code - start_code
    __u64 stack_start; ///< 0 for all processes of an executable that is itself the interpreter
};

struct watched_interpreter {
    __u32 runtime; ///< a script_runtime_id
    __u32 version; ///< in that runtime's own terms
    __u64 state;   ///< where its global state lies, counted from the executable's start_code
    union {
        struct python_layout python;
    } layout;
};

enum script_record_kind { script_stack_record, script_function_record };

struct script_frame {
    __u64 function; ///< its id
    /// With `is_entry`, an address within the native frame that runs it; 0 if that is not known.
    __u64 stack_address;
    __s32 position; ///< in the function's bytecode
    __u16 is_entry; ///< whether native code called it
    /// A generator that passes an exception on to its callee. It is linked into the stack, and no loop runs
    /// it.
    __u16 is_suspended;
};

/// It is written up to the last frame.
struct script_stack {
    __u32 mark, kind;
    __u32 depth;
    __u32 is_whole;
    struct script_frame frames[most_script_frames]; ///< innermost first
};

struct script_text_size {
    __u16 bytes;
    __u16 bytes_per_character; ///< 1, 2 or 4; each character is a Unicode code point
};

/// It comes before the first stack with that function, and is written up to the end of the line table.
struct script_function {
    __u32 mark, kind;
    __u32 runtime, version;
    __u64 id;
    __u32 first_line;
    __u32 line_table_bytes; ///< of the whole table, which may be more than the record holds
    struct script_text_size name_size, path_size;
    char name[most_script_name_bytes];
    char path[most_script_path_bytes];
    char line_table[most_line_table_bytes];
};

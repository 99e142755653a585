#pragma once

#include <linux/types.h>

/// How a version of CPython shows which of its frames one native call of _PyEval_EvalFrameDefault runs. Each
/// such call keeps a structure on the C stack: from 3.10 to 3.12 a "cframe", and from 3.12 on a shim frame.
enum python_calls {
    python_frame_per_call,   ///< 3.9
    python_cframe_per_call,  ///< 3.10: still one frame for each call
    python_cframe_of_frames, ///< 3.11: a cframe points at the innermost of its frames
    python_shim_frames,      ///< the shim is the caller of the call's outermost frame
};

/// The offsets of members in CPython's structures, on a 64-bit machine.
struct python_layout {
    __s64 code_type; ///< PyCode_Type, counted from _PyRuntime
    __u32 calls;     ///< a python_calls

    __u32 runtime_interpreters;
    __u32 interpreter_next, interpreter_threads;
    __u32 thread_next, thread_id;
    __u32 thread_frame; ///< 0 if the cframe has it
    __u32 thread_cframe, cframe_previous, cframe_frame;
    __u32 frame_previous, frame_code, frame_instruction, frame_owner;
    __u32 code_name, code_path, code_first_line, code_line_table;
    __u32 code_instructions; ///< 0 if a frame holds its instruction's index, and not its address
    __u32 code_bytecode;     ///< for such an index, the bytes object that it is counted in
    __u32 bytes_per_position;
    /// At which a generator waits in `yield from` or `await`. Such an index is that of the instruction
    /// before.
    __u8 waiting_opcode, quickened_waiting_opcode;
    __u32 object_type, object_length;
    __u32 bytes_data;
    __u32 string_state, ascii_data, compact_data;
};

#pragma once

#include "daemon/interpreter/script_runtime.h"

/// Parses what the eBPF program writes. It copies that from a profiled program's memory, so any bytes may
/// come.
namespace op {

/// A function as its interpreter holds it.
struct described_function {
    u64 id = 0;
    const script_runtime* runtime = nullptr;
    u32 version = 0;
    std::string name, path; ///< in UTF-8
    u32 first_line = 0;
    std::vector<script_line_row> lines;

    /// 0 if the interpreter gives that bytecode no line.
    u32 line_at(i32 position) const;
};

/// A script's frames at the instant of a sample.
struct sampled_frames {
    std::vector<script_frame> frames; ///< innermost first
    bool is_whole = false;
};

// These three throw if the record is too short.
bool is_function_record(std::string_view record);
described_function parse_function_record(std::string_view record);
void parse_stack_record(std::string_view record, sampled_frames& into);

} // namespace op

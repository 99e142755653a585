#pragma once

#include "libutil++/base/bytes.h"
#include "libutil++/symbols/symbol.h"

/// The parsers of perf maps and jitdumps. They do no I/O, and their views point into the bytes given.
namespace op {

constexpr size_t longest_jit_name = 4096;

/// A line of /tmp/perf-PID.map: "START SIZE NAME", in hex.
struct perf_map_line {
    u64 start = 0;
    u64 size = 0;
    std::string_view name;
};
/// Nothing if it is malformed.
std::optional<perf_map_line> parse_perf_map_line(std::string_view line);

struct jitdump_header {
    static constexpr size_t least_size = 40;

    u32 size = 0;
    bool has_cpu_times = false; ///< its timestamps are the CPU's counter
    bool is_from_v8 = false;
    bool is_from_libopagent = false;
};
/// Throws if it is malformed.
jitdump_header parse_jitdump_header(std::string_view bytes);

/// The fixed fields of a record.
struct jitdump_record {
    static constexpr size_t least_size = 16, longest_head = 64;
    /// Where a code record has its name, which the code follows.
    static constexpr size_t name_offset = 56;
    /// Lines and unwinding data come before the code that they describe.
    enum class kind : u32 { code = 0, move = 1, lines = 2, unwinding = 4 };

    kind type = kind::code; ///< or another value, for a record that is of no use
    u32 size = 0;
    u64 time = 0;
    u64 address = 0;    ///< of the code
    u64 code_size = 0;  ///< not for lines
    u64 moved_from = 0; ///< for a move
    /// For lines: the first row's distance from the code's start, as written.
    std::optional<u64> first_row;
    bool has_eh_frame = false; ///< for unwinding data: it is more than a header
};
/// The size of the record that starts with these `least_size` bytes. Throws if it is impossible.
u32 size_of_jitdump_record(std::string_view bytes);
/// Needs only the record's first `longest_head` bytes. Throws if it is malformed.
jitdump_record parse_jitdump_record(std::string_view bytes);

/// LLVM and V8 add the size of an ELF header to the address of each line, for perf inject's sake.
constexpr u64 perf_line_bias = 0x40;

/// What tells whether a function's lines have that bias.
struct line_evidence {
    u64 code_size = 0;
    bool file_has_unbiased_lines = false; ///< another function has a row below the bias
};

struct jit_line {
    u32 distance = 0; ///< from the function's start
    u32 line = 0;
    std::string_view file;
};
/// The rows of a whole record of lines, by distance, and without any bias. None if it is malformed.
std::vector<jit_line> parse_jitdump_lines(std::string_view record, const jitdump_header& header,
                                          std::string_view function_name, const line_evidence& evidence);

} // namespace op

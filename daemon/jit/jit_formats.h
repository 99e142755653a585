#pragma once

#include "libutil++/base/bytes.h"
#include "libutil++/symbols/symbol.h"

namespace op {

/// A function that a JIT compiler announced.
struct jit_function {
    runtime_address start;
    u64 size = 0;
    std::string name;
    u64 time = 0;                                   ///< CLOCK_MONOTONIC; 0 in a perf map
    u64 code_offset = 0;                            ///< of its bytes in the dump; 0 if there are none
    std::vector<std::pair<u64, source_line>> lines; ///< by distance from `start`
    runtime_address moved_from; ///< if set, all but `start` and `time` is that of the function there
};

constexpr size_t longest_jit_name = 4096;

/// A line of /tmp/perf-PID.map: "START SIZE NAME", in hex. Nothing if it is malformed.
std::optional<jit_function> parse_perf_map_line(std::string_view line);

/// Parses a jitdump file as it grows.
class jitdump_parser {
public:
    /// `bytes` start at position(). Consumes the whole records among them; throws if the file is malformed.
    void feed(std::string_view bytes, std::vector<jit_function>& functions);
    u64 position() const { return position_; }
    /// How many bytes the next feed() needs to get anywhere.
    size_t wanted() const { return wanted_; }
    /// False if its times are the CPU's own, which cannot be compared with a sample's.
    bool has_clock_times() const { return clock_times_; }

private:
    static constexpr size_t file_header_size = 40, record_header_size = 16;

    void parse_file_header(byte_reader in);
    void parse_record(std::string_view whole, std::vector<jit_function>& functions);
    jit_function parse_code_load(byte_reader in, u64 end_position);
    void parse_debug_info(byte_reader in);

    u64 position_ = 0;
    size_t wanted_ = file_header_size;
    bool clock_times_ = true;
    bool is_from_v8_ = false;
    // A debug-info record comes before the code that it describes.
    u64 lines_address_ = 0;
    std::vector<std::pair<u64, source_line>> lines_;
};

} // namespace op

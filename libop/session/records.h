#pragma once

#include "libop/model/recording_info.h"
#include "libop/model/sample_set.h"
#include "libutil++/base/bytes.h"

/// The payloads that describe a session. A decoder ignores bytes after the fields that it knows.
namespace op {

constexpr u32 session_format_version = 1;

/// The manifest's line for a segment.
struct segment_entry {
    u64 id = 0;
    time_span span;
    u32 intervals = 0;
    u64 length = 0;    ///< committed bytes of its `intervals` file
    u64 footprint = 0; ///< on disk
    u64 samples = 0;
    u64 signature = 0; ///< equal for segments that were recorded alike, and so may be merged

    bool operator==(const segment_entry&) const = default;
};

struct manifest {
    recording_info info; ///< of the latest start
    u64 next_id = 1;
    u64 dropped_samples = 0; ///< removed to stay within --max-size
    i64 dropped_until = 0;
    std::vector<segment_entry> segments; ///< oldest first, whatever the clock said

    bool operator==(const manifest&) const = default;
};

struct segment_header {
    recording_info info;
    std::vector<u64> replaces; ///< the segments that were merged into this one
};

struct interval_record {
    time_span span;
    u64 samples = 0;
    counters trouble;
    /// The new length of each file that grew, by its path within the segment.
    std::vector<std::pair<std::string, u64>> lengths;
};

std::string encode(const manifest& m);
std::string encode(const segment_header& header);
std::string encode(const interval_record& record);
std::string encode(const image& described);
std::string encode(const std::vector<const saved_symbol*>& symbols);

/// The version that a manifest's payload states.
u32 format_version_of(std::string_view payload);
manifest decode_manifest(std::string_view payload);
segment_header decode_segment_header(std::string_view payload);
interval_record decode_interval(std::string_view payload);
image decode_image(std::string_view payload);
std::vector<saved_symbol> decode_symbols(std::string_view payload);

} // namespace op

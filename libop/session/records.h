#pragma once

#include "libop/model/interval_id.h"
#include "libop/model/recording_info.h"
#include "libop/model/time_span.h"
#include "libop/model/trouble.h"
#include "libop/session/block.h"
#include "libutil++/symbols/symbol.h"

#include <sys/types.h>

/// The payloads of a session's blocks. They are encoded in today's format, and decoded from the one that
/// `format` names. A decoder throws if its payload is malformed.
namespace op {

/// Ends the name of the file that holds a private image's symbols, beside the image's own file.
inline constexpr const char* private_file_suffix = ".private";

/// The permission bits that a segment's file may have at most.
inline mode_t allowed_mode_of(std::string_view path)
{
    return path.ends_with(private_file_suffix) ? 0600 : 0777;
}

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
    recording_info info;    ///< of the latest start
    u64 info_signature = 0; ///< that of the segments which were recorded with `info`; set by the decoder
    u64 next_id = 1;
    u64 dropped_samples = 0; ///< removed to stay within --max-size
    i64 dropped_until = 0;
    std::vector<segment_entry> segments; ///< oldest first, whatever the clock said
};

struct segment_header {
    recording_info info;
    std::vector<u64> replaces; ///< the segments that were merged into this one
};

/// How long a file of the segment was once an interval had been written.
struct file_length {
    std::string path; ///< within the segment
    u64 length = 0;
};

/// Bytes that are appended to a file of the segment.
struct file_piece {
    std::string path; ///< within the segment
    std::string bytes;
};

struct interval_record {
    time_span span;
    u64 samples = 0;
    counters trouble;
    std::vector<file_length> grown_files;
    interval_ids ids; ///< format 1 stores none
    /// Rising moments within `span`. Slice n lies between the borders n - 1 and n. Counts of a slice beyond
    /// the last belong to the last.
    std::vector<i64> slice_borders;

    /// One more than there are borders. Some may have no length.
    std::vector<time_span> slices() const;
};

/// A count_table's entries of one context and slice. Each column is a row of varints, and points into the
/// payload.
struct count_group {
    u32 event = 0;
    u32 labels = 0;          ///< a number among the interval's label sets
    std::string_view places; ///< rising, each as the difference from the last
    std::string_view counts;
    std::string_view values;             ///< empty where they follow from the counts
    std::optional<label_set> own_labels; ///< in place of `labels`: format 1 has no list of label sets
    u32 slice = 0;
};

/// A counts block has only groups. In a stacks block, their places are nodes.
struct counts_record {
    std::vector<count_group> groups;
    std::string_view frames;      ///< sorted pairs: the step in the image's file number, and the location
    std::string_view parents;     ///< for each node, the distance back to its parent
    std::string_view node_frames; ///< for each node, its frame's number
};

/// For `segment_entry::signature`.
u64 signature_of(const recording_info& info);

std::string encode(const manifest& contents);
std::string encode(const segment_header& header);
std::string encode(const interval_record& record);
std::string encode(const image& described);
std::string encode(const std::vector<const saved_symbol*>& symbols);
std::string encode(const std::vector<const label_set*>& label_sets);
std::string encode(const counts_record& counts);
std::string encode(std::vector<file_piece> pieces);

/// The version that a manifest's payload states.
u32 format_version_of(std::string_view manifest_payload);
manifest decode_manifest(std::string_view payload);
segment_header decode_segment_header(u32 format, std::string_view payload);
interval_record decode_interval(u32 format, std::string_view payload);
image decode_image(u32 format, std::string_view payload);
std::vector<saved_symbol> decode_symbols(u32 format, std::string_view payload);
std::vector<label_set> decode_label_sets(std::string_view payload);
std::vector<file_piece> decode_file_pieces(std::string_view payload);
counts_record decode_counts(u32 format, std::string_view payload);
counts_record decode_stacks(u32 format, std::string_view payload);

} // namespace op

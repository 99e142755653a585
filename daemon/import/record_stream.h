#pragma once

#include "libutil++/base/address.h"
#include "libutil++/base/zstd.h"

#include <optional>

namespace op {

/// Where a run of records lies.
struct record_range {
    int fd = -1;
    u64 start = 0, end = 0;
    /// False where the end is only that of the file, so that a killed writer may have cut a record.
    bool has_stated_end = false;
};

/// Reads the records of one file in turn, and expands those that are compressed.
class record_stream {
public:
    explicit record_stream(const record_range& range) : range_(range), position_(range.start) {}

    /// A whole record, valid until the next call; empty at the end. Throws if the file is damaged.
    std::string_view next();
    u64 bytes_read() const { return position_ - range_.start; }
    /// After the end: whether that came in the middle of a record.
    bool was_cut() const { return was_cut_; }

private:
    /// Shorter only at the end.
    std::string_view peek(size_t size);
    std::string_view next_stored();
    std::string_view next_expanded();

    record_range range_;
    u64 position_;
    std::string buffer_;
    u64 buffer_start_ = 0;
    bool was_cut_ = false;
    std::optional<zstd_stream> compressed_;
    std::string expanded_;
    size_t expanded_used_ = 0;
};

} // namespace op

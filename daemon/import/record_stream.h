#pragma once

#include "libutil++/base/address.h"
#include "libutil++/base/zstd.h"

#include <optional>

namespace op {

/// The part of a file that holds records.
struct record_range {
    int fd = -1;
    u64 start = 0;
    u64 end = 0;
    /// False where `end` is merely the end of the file. A killed perf may then have left half a record.
    bool has_stated_end = false;
};

/// Reads the records of one file in turn, and expands those that perf record -z compressed.
class record_stream {
public:
    explicit record_stream(const record_range& range) : range_(range), position_(range.start) {}

    /// A whole record, valid until the next call; empty at the end. Throws if the file is damaged.
    std::string_view next();
    u64 bytes_read() const { return position_ - range_.start; }
    /// After the end: whether that came in the middle of a record.
    bool was_cut() const { return was_cut_; }

private:
    std::string_view peek(size_t size);
    std::string_view peek_record();
    std::string_view next_stored();
    std::string_view next_expanded();
    void expand(std::string_view compressed);

    record_range range_;
    u64 position_; ///< in the file, of the next stored record
    std::string buffer_;
    u64 buffer_start_ = 0; ///< in the file
    bool was_cut_ = false;
    std::optional<zstd_stream> decompressor_;
    std::string expanded_;
    size_t expanded_used_ = 0; ///< how much of `expanded_` has been handed out
};

} // namespace op

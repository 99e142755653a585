#include "daemon/import/record_stream.h"

#include "daemon/import/perf_format.h"
#include "libutil++/os/file.h"

namespace op {
namespace {

constexpr size_t record_header_size = sizeof(perf_event_header);

/// `bytes` starts with a record's header.
size_t stated_record_size(std::string_view bytes)
{
    const u16 size = byte_reader(bytes).skip(offsetof(perf_event_header, size)).get<u16>();
    if (size < record_header_size)
        fail("it is damaged: a record is shorter than its header");
    return size;
}

/// The formats of tracepoints follow their tracing_data record, padded to 8 bytes, and are not counted in its
/// size.
u64 bytes_that_follow(const record& stored)
{
    if (stored.type != perf_format::tracing_data)
        return 0;
    constexpr u64 alignment = 8;
    const u64 size = byte_reader(stored.body).get<u32>();
    return (size + alignment - 1) / alignment * alignment;
}

} // namespace

/// The next bytes of the file. There are fewer than `size` only at the end of the range.
std::string_view record_stream::peek(size_t size)
{
    constexpr u64 buffer_size = 256 << 10; // larger than any record
    const u64 left = range_.end - position_;
    const u64 wanted_end = position_ + std::min<u64>(size, left);
    if (wanted_end > buffer_start_ + buffer_.size()) {
        buffer_ = read_at(range_.fd, position_, static_cast<size_t>(std::min(buffer_size, left)));
        buffer_start_ = position_;
    }
    return std::string_view(buffer_).substr(static_cast<size_t>(position_ - buffer_start_), size);
}

/// The next record of the file; empty unless all of it is there.
std::string_view record_stream::peek_record()
{
    const std::string_view header = peek(record_header_size);
    if (header.size() < record_header_size)
        return {};
    // A file that perf never finished may end in zeros.
    const bool is_all_zeros = header.find_first_not_of('\0') == std::string_view::npos;
    if (is_all_zeros && !range_.has_stated_end)
        return {};
    const size_t size = stated_record_size(header);
    const std::string_view whole = peek(size);
    return whole.size() == size ? whole : std::string_view();
}

/// The next record as the file has it, compressed or not; empty at the end.
std::string_view record_stream::next_stored()
{
    if (position_ == range_.end)
        return {};
    const std::string_view whole = peek_record();
    if (whole.empty()) {
        if (range_.has_stated_end)
            fail("it is damaged: a record runs past the end of its data");
        was_cut_ = true;
        position_ = range_.end;
        return {};
    }
    position_ += whole.size();
    position_ += std::min(range_.end - position_, bytes_that_follow(record::from(whole)));
    return whole;
}

/// The next record of those that have been expanded; empty unless all of it is there.
std::string_view record_stream::next_expanded()
{
    const std::string_view rest = std::string_view(expanded_).substr(expanded_used_);
    if (rest.size() < record_header_size)
        return {};
    const size_t size = stated_record_size(rest);
    if (rest.size() < size)
        return {};
    expanded_used_ += size;
    return rest.substr(0, size);
}

/// All compressed records of a file are one zstd stream, so a record may start in one and end in the next.
void record_stream::expand(std::string_view compressed)
{
    constexpr size_t most_expanded_bytes = 1 << 30;
    if (!decompressor_)
        decompressor_.emplace();
    expanded_.erase(0, expanded_used_);
    expanded_used_ = 0;
    decompressor_->feed(compressed, expanded_, most_expanded_bytes);
}

std::string_view record_stream::next()
{
    for (;;) {
        if (const std::string_view expanded = next_expanded(); !expanded.empty())
            return expanded;
        const std::string_view bytes = next_stored();
        if (bytes.empty()) {
            was_cut_ = was_cut_ || expanded_used_ != expanded_.size();
            return {};
        }
        const record stored = record::from(bytes);
        if (stored.type == perf_format::compressed) {
            expand(stored.body);
        } else if (stored.type == perf_format::compressed_padded) {
            byte_reader in(stored.body);
            const u64 size = in.get<u64>();
            expand(in.take(size));
        } else {
            return bytes;
        }
    }
}

} // namespace op

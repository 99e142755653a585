#include "daemon/import/record_stream.h"

#include "daemon/import/perf_format.h"
#include "daemon/source/records.h"
#include "libutil++/os/file.h"

namespace op {
namespace {

constexpr size_t record_header_size = sizeof(perf_event_header);

size_t record_size_in(std::string_view bytes)
{
    const u16 size = byte_reader(bytes).skip(6).get<u16>();
    if (size < record_header_size)
        fail("it is damaged: a record is shorter than its header");
    return size;
}

} // namespace

std::string_view record_stream::peek(size_t size)
{
    constexpr u64 piece = 256 << 10; // larger than any record
    const u64 left = range_.end - position_;
    if (position_ + std::min<u64>(size, left) > buffer_start_ + buffer_.size()) {
        buffer_ = read_at(range_.fd, position_, static_cast<size_t>(std::min(piece, left)));
        buffer_start_ = position_;
    }
    return std::string_view(buffer_).substr(static_cast<size_t>(position_ - buffer_start_), size);
}

std::string_view record_stream::next_stored()
{
    if (position_ == range_.end)
        return {};
    const std::string_view header = peek(record_header_size);
    const bool is_unwritten =
        !range_.has_stated_end && header.find_first_not_of('\0') == std::string_view::npos;
    const size_t size = header.size() == record_header_size && !is_unwritten ? record_size_in(header) : 0;
    const std::string_view whole = peek(size);
    if (size == 0 || whole.size() < size) {
        if (range_.has_stated_end)
            fail("it is damaged: a record runs past the end of its data");
        was_cut_ = true;
        position_ = range_.end;
        return {};
    }
    position_ += size;
    // The formats of tracepoints follow their record, and are not counted in its size.
    if (const record r = record::from(whole); r.type == perf_format::tracing_data)
        position_ += std::min(range_.end - position_, (u64{byte_reader(r.body).get<u32>()} + 7) / 8 * 8);
    return whole;
}

std::string_view record_stream::next_expanded()
{
    const std::string_view rest = std::string_view(expanded_).substr(expanded_used_);
    if (rest.size() < record_header_size || rest.size() < record_size_in(rest))
        return {};
    expanded_used_ += record_size_in(rest);
    return rest.substr(0, record_size_in(rest));
}

std::string_view record_stream::next()
{
    constexpr size_t most_expanded_bytes = 1 << 30;
    for (;;) {
        if (const std::string_view expanded = next_expanded(); !expanded.empty())
            return expanded;
        const std::string_view stored = next_stored();
        if (stored.empty()) {
            was_cut_ = was_cut_ || expanded_used_ != expanded_.size();
            return {};
        }
        const record r = record::from(stored);
        if (r.type != perf_format::compressed && r.type != perf_format::compressed_padded)
            return stored;
        if (!compressed_)
            compressed_.emplace();
        // All compressed records of a file are one stream, so a record may start in one and end in the next.
        expanded_.erase(0, std::exchange(expanded_used_, 0));
        byte_reader in(r.body);
        compressed_->feed(r.type == perf_format::compressed ? in.rest() : in.take(in.get<u64>()), expanded_,
                          most_expanded_bytes);
    }
}

} // namespace op

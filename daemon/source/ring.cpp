// This is the collector's hot path. Another CPU wrote the records, so the cost is mostly cache misses.
#include "daemon/source/ring.h"

#include "libutil++/base/prefetch.h"

#include <queue>

namespace op {
namespace {

// A 32-bit kernel's data_head restarts after 4 GB, so only the low halves of data_head and data_tail are
// compared. That also keeps the atomic accesses to 32 bits, for which ARM needs no kernel user helper.
using position_half [[gnu::may_alias]] = u32;
constexpr int low_half = std::endian::native == std::endian::little ? 0 : 1;
constexpr int high_half = 1 - low_half;

position_half* halves_of(__u64& position)
{
    return reinterpret_cast<position_half*>(&position);
}

} // namespace

ring::ring(std::span<char> memory, size_t page_size, const record_layout& layout)
    : control_(reinterpret_cast<perf_event_mmap_page*>(memory.data())), data_(memory.subspan(page_size)),
      layout_(layout), tail_(control_->data_tail), head_(tail_)
{
    if ((layout.sample_type & PERF_SAMPLE_TIME) != 0)
        sample_time_offset_ = sizeof(perf_event_header) + bytes_before_time(layout);
}

/// Reads from the start of a 64-bit word. Records are aligned to words, so no word wraps around the end.
template <typename T>
T ring::word_at(u64 position) const
{
    static_assert(sizeof(T) <= record_word_bytes);
    const size_t aligned_index = index_of(position) & ~size_t{record_word_bytes - 1};
    T value;
    std::memcpy(&value, &data_[aligned_index], sizeof value);
    return value;
}

/// Including those that catch_up() has not made visible yet.
u32 ring::unread_bytes() const
{
    // Acquire: the records' bytes are read only after the data_head that covers them.
    const u32 head = __atomic_load_n(&halves_of(control_->data_head)[low_half], __ATOMIC_ACQUIRE);
    return head - static_cast<u32>(tail_);
}

void ring::release_up_to(u64 position)
{
    tail_ = position;
    position_half* const data_tail = halves_of(control_->data_tail);
    data_tail[high_half] = static_cast<u32>(tail_ >> 32);
    // Release: the kernel may overwrite the records only after we have finished with them.
    __atomic_store_n(&data_tail[low_half], static_cast<u32>(tail_), __ATOMIC_RELEASE);
}

void ring::catch_up()
{
    head_ = tail_ + std::min<u64>(unread_bytes(), data_.size());
}

double ring::fill() const
{
    return static_cast<double>(unread_bytes()) / static_cast<double>(data_.size());
}

bool ring::may_have_overflowed(u64 since) const
{
    constexpr u64 longest_mapping_record = 4300; // its fields, and a path of PATH_MAX bytes
    const u64 room_needed = std::min<u64>(longest_mapping_record, data_.size() / 4);
    const u64 written = tail_ - since + unread_bytes();
    return written > data_.size() - room_needed;
}

/// 0 if there is no visible record at that position, or if its header gives an impossible size.
u32 ring::size_at(u64 position) const
{
    if (position == head_)
        return 0;
    const u16 size = word_at<perf_event_header>(position).size;
    const bool is_possible =
        size >= sizeof(perf_event_header) && size % record_word_bytes == 0 && size <= head_ - position;
    return is_possible ? size : 0;
}

void ring::prefetch(u64 position, u32 size) const
{
    constexpr u32 cache_line_bytes = 64;
    for (u32 offset = 0; offset < size; offset += cache_line_bytes)
        op::prefetch(&data_[index_of(position + offset)]);
}

record ring::record_at(u64 position, u32 size)
{
    const size_t start = index_of(position);
    const size_t bytes_to_end = data_.size() - start;
    if (size <= bytes_to_end)
        return record::from({&data_[start], size});
    joined_.assign(&data_[start], bytes_to_end);
    joined_.append(data_.data(), size - bytes_to_end);
    return record::from(joined_);
}

u64 ring::time_at(u64 position, u32 size)
{
    // Nearly all records are samples, whose time can be read without parsing or joining them.
    const bool is_sample = word_at<perf_event_header>(position).type == PERF_RECORD_SAMPLE;
    if (is_sample && sample_time_offset_ && *sample_time_offset_ + sizeof(u64) <= size)
        return word_at<u64>(position + *sample_time_offset_);
    return time_of(record_at(position, size), layout_);
}

[[gnu::flatten]] u64 ring::newest_time()
{
    constexpr u64 short_record_lookahead = 1024;
    constexpr u64 long_records_ahead = 4;
    u64 newest = 0;
    u64 position = tail_;
    while (const u32 size = size_at(position)) {
        // The records of one ring are about equally long, so a later header's place can be guessed.
        const u64 lookahead =
            size > short_record_lookahead ? long_records_ahead * size : short_record_lookahead;
        if (lookahead < head_ - position)
            prefetch(position + lookahead, sizeof(perf_event_header));
        newest = std::max(newest, time_at(position, size));
        position += size;
    }
    return newest;
}

u64 ring::time_before_loss()
{
    u64 time = 0;
    u64 position = tail_;
    while (const u32 size = size_at(position)) {
        const record next = record_at(position, size);
        // A short record may still fit after long ones did not, and the kernel puts a LOST record before it.
        // One at the very front tells of an earlier overflow.
        if (next.type == PERF_RECORD_LOST && position != tail_)
            break;
        time = std::max(time, time_of(next, layout_));
        position += size;
    }
    return time;
}

std::optional<u64> ring::next_time()
{
    if (tail_ == head_)
        return std::nullopt;
    front_size_ = size_at(tail_);
    if (front_size_ == 0) { // the next record cannot be found, so give up all that is visible
        release_up_to(head_);
        return std::nullopt;
    }
    // Of a sample with a stack copy, fetch what is read first while the other rings have their turn.
    constexpr u32 registers_and_inner_frames = 1536;
    if (front_size_ > registers_and_inner_frames) {
        prefetch(tail_, registers_and_inner_frames);
        // The last two words are the copy's filled size and the cgroup. They may be in two cache lines.
        const u64 last_word = tail_ + front_size_ - record_word_bytes;
        prefetch(last_word - record_word_bytes, record_word_bytes);
        prefetch(last_word, record_word_bytes);
    }
    return time_at(tail_, front_size_);
}

void ring::pop()
{
    release_up_to(tail_ + front_size_);
}

void drain_in_order(std::span<ring* const> rings, const std::function<void(size_t, const record&)>& receive,
                    const std::function<void()>& before_first)
{
    // The rings are looked at twice. The first look sets the horizon. Whatever led to a record of that look,
    // such as the MMAP before a sample, was written before it, so the second look is sure to show that too.
    u64 horizon = 0;
    for (ring* source : rings) {
        source->catch_up();
        horizon = std::max(horizon, source->newest_time());
    }

    using time_and_ring = std::pair<u64, size_t>;
    std::priority_queue<time_and_ring, std::vector<time_and_ring>, std::greater<>> oldest_first;
    const auto enqueue_front_of = [&](size_t index) {
        const std::optional<u64> time = rings[index]->next_time();
        if (time && *time <= horizon)
            oldest_first.emplace(*time, index);
    };
    for (size_t index = 0; index < rings.size(); ++index) {
        rings[index]->catch_up();
        enqueue_front_of(index);
    }

    if (before_first)
        before_first();
    while (!oldest_first.empty()) {
        const size_t index = oldest_first.top().second;
        oldest_first.pop();
        receive(index, rings[index]->front());
        rings[index]->pop();
        enqueue_front_of(index);
    }
}

} // namespace op

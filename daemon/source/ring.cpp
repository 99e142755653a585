#include "daemon/source/ring.h"

#include "libutil++/base/prefetch.h"

#include <queue>

namespace op {
namespace {

// A 32-bit kernel's counters restart after 4 GB, so only their low halves are compared. That also keeps the
// atomic accesses to one word, for which ARM needs no helper in the vector page.
constexpr int low_half = std::endian::native == std::endian::little ? 0 : 1;
using counter_half [[gnu::may_alias]] = u32;

counter_half* halves_of(__u64& counter)
{
    return reinterpret_cast<counter_half*>(&counter);
}

} // namespace

ring::ring(std::span<char> memory, size_t page_size, const record_layout& layout)
    : control_(reinterpret_cast<perf_event_mmap_page*>(memory.data())), data_(memory.subspan(page_size)),
      layout_(layout), tail_(control_->data_tail), head_(tail_)
{
    if ((layout.sample_type & PERF_SAMPLE_TIME) != 0)
        sample_time_at_ = sizeof(perf_event_header) + bytes_before_time(layout);
}

u32 ring::unread_in_kernel() const
{
    // Acquire: the records' bytes are read only after the head that covers them.
    return __atomic_load_n(&halves_of(control_->data_head)[low_half], __ATOMIC_ACQUIRE) -
           static_cast<u32>(tail_);
}

void ring::catch_up()
{
    head_ = tail_ + std::min<u64>(unread_in_kernel(), data_.size());
}

double ring::fill() const
{
    return static_cast<double>(unread_in_kernel()) / static_cast<double>(data_.size());
}

bool ring::may_have_overflowed(u64 since) const
{
    constexpr u64 longest_mapping_record = 4300;
    const u64 written = tail_ - since + unread_in_kernel();
    return written > data_.size() - std::min<u64>(data_.size() / 4, longest_mapping_record);
}

/// Records are 8-byte aligned, so a header never straddles the end. An impossible size swallows all that is
/// unread.
u32 ring::size_at(u64 position) const
{
    perf_event_header header{};
    std::memcpy(&header, &data_[static_cast<size_t>(position & (data_.size() - 1) & ~u64{7})], sizeof header);
    return header.size >= sizeof header && header.size % 8 == 0 && header.size <= head_ - position
               ? header.size
               : 0;
}

void ring::prefetch(u64 position, u32 size) const
{
    constexpr u32 cache_line = 64;
    for (u32 done = 0; done < size; done += cache_line)
        op::prefetch(&data_[static_cast<size_t>((position + done) & (data_.size() - 1))]);
}

record ring::record_at(u64 position, u32 size)
{
    const auto start = static_cast<size_t>(position & (data_.size() - 1));
    if (start + size <= data_.size())
        return record::from({&data_[start], size});
    joined_.assign(&data_[start], data_.size() - start).append(data_.data(), start + size - data_.size());
    return record::from(joined_);
}

u64 ring::time_at(u64 position, u32 size)
{
    const auto word_at = [&](u64 offset, auto word) {
        std::memcpy(&word, &data_[static_cast<size_t>((position + offset) & (data_.size() - 1) & ~u64{7})],
                    sizeof word);
        return word;
    };
    // Samples are nearly all of the records, and have their time in one place.
    if (sample_time_at_ && word_at(0, u32()) == PERF_RECORD_SAMPLE && *sample_time_at_ + 8 <= size)
        return word_at(*sample_time_at_, u64());
    return time_of(record_at(position, size), layout_);
}

u64 ring::newest_time()
{
    u64 newest = 0;
    for (u64 at = tail_, size = 0; at != head_ && (size = size_at(at)) != 0; at += size) {
        // Records of one ring are about equally long.
        if (const u64 ahead = size > 1024 ? 4 * size : 1024; ahead < head_ - at)
            prefetch(at + ahead, 1);
        newest = std::max(newest, time_at(at, static_cast<u32>(size)));
    }
    return newest;
}

u64 ring::time_before_loss()
{
    u64 time = 0;
    for (u64 at = tail_, size = 0; at != head_ && (size = size_at(at)) != 0; at += size) {
        const record r = record_at(at, static_cast<u32>(size));
        if (r.type == PERF_RECORD_LOST && at != tail_) // one at the front tells of an earlier overflow
            break;
        time = std::max(time, time_of(r, layout_));
    }
    return time;
}

std::optional<u64> ring::next_time()
{
    if (tail_ == head_)
        return std::nullopt;
    if ((front_size_ = size_at(tail_)) == 0) {
        pop();
        return std::nullopt;
    }
    // Another CPU wrote it. It has time to arrive while the other rings have their turn.
    constexpr u32 registers_and_inner_frames = 1536;
    if (front_size_ > registers_and_inner_frames) {
        prefetch(tail_, registers_and_inner_frames);
        prefetch(tail_ + front_size_ - 8, 1);
    }
    return time_at(tail_, front_size_);
}

void ring::pop()
{
    tail_ = front_size_ != 0 ? tail_ + front_size_ : head_;
    halves_of(control_->data_tail)[1 - low_half] = static_cast<u32>(tail_ >> 32);
    // Release: the kernel may overwrite the record only after we have finished with it.
    __atomic_store_n(&halves_of(control_->data_tail)[low_half], static_cast<u32>(tail_), __ATOMIC_RELEASE);
}

void drain_in_order(std::span<ring* const> rings, const std::function<void(size_t, const record&)>& receive,
                    const std::function<void()>& before_first)
{
    // Whatever caused a record seen in the first look was written before it, so the second look shows that
    // too.
    u64 horizon = 0;
    for (ring* one : rings) {
        one->catch_up();
        horizon = std::max(horizon, one->newest_time());
    }
    using place = std::pair<u64, size_t>;
    std::priority_queue<place, std::vector<place>, std::greater<>> queue;
    const auto enqueue = [&](size_t index) {
        if (const auto time = rings[index]->next_time(); time && *time <= horizon)
            queue.emplace(*time, index);
    };
    for (size_t index = 0; index < rings.size(); ++index) {
        rings[index]->catch_up();
        enqueue(index);
    }
    if (before_first)
        before_first();
    while (!queue.empty()) {
        const size_t index = queue.top().second;
        queue.pop();
        receive(index, rings[index]->front());
        rings[index]->pop();
        enqueue(index);
    }
}

} // namespace op

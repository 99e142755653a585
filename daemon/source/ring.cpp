#include "daemon/source/ring.h"

#include "libutil++/prefetch.h"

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

u64 ring::newest_time()
{
    u64 newest = 0;
    for (u64 at = tail_, size = 0; at != head_ && (size = size_at(at)) != 0; at += size) {
        // Records of one ring are about equally long.
        for (u64 ahead = 2; ahead <= 4 && size > 1024 && ahead * size < head_ - at; ++ahead)
            prefetch(at + ahead * size, 1);
        newest = std::max(newest, time_of(record_at(at, static_cast<u32>(size)), layout_));
    }
    return newest;
}

std::optional<record> ring::front()
{
    if (tail_ == head_)
        return std::nullopt;
    if (const u32 size = size_at(tail_)) {
        // Another CPU wrote it. It has time to arrive while the other rings have their turn.
        constexpr u32 registers_and_inner_frames = 1536;
        if (size > registers_and_inner_frames) {
            prefetch(tail_, registers_and_inner_frames);
            prefetch(tail_ + size - 8, 1);
        }
        return record_at(tail_, size);
    }
    pop();
    return std::nullopt;
}

void ring::pop()
{
    const u32 size = size_at(tail_);
    tail_ = size != 0 ? tail_ + size : head_;
    halves_of(control_->data_tail)[1 - low_half] = static_cast<u32>(tail_ >> 32);
    // Release: the kernel may overwrite the record only after we have finished with it.
    __atomic_store_n(&halves_of(control_->data_tail)[low_half], static_cast<u32>(tail_), __ATOMIC_RELEASE);
}

void drain_in_order(std::span<ring* const> rings, const std::function<void(size_t, const record&)>& receive)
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
    std::vector<record> fronts(rings.size());
    const auto enqueue = [&](size_t index) {
        if (const auto next = rings[index]->front()) {
            fronts[index] = *next;
            if (const u64 time = time_of(*next, rings[index]->layout()); time <= horizon)
                queue.emplace(time, index);
        }
    };
    for (size_t index = 0; index < rings.size(); ++index) {
        rings[index]->catch_up();
        enqueue(index);
    }
    while (!queue.empty()) {
        const size_t index = queue.top().second;
        queue.pop();
        receive(index, fronts[index]);
        rings[index]->pop();
        enqueue(index);
    }
}

} // namespace op

#pragma once

#include "daemon/source/records.h"

#include <functional>
#include <span>
#include <vector>

namespace op {

/// Reads one of the kernel's ring buffers in place.
class ring {
public:
    /// `memory` is the control page followed by 2^n data pages.
    ring(std::span<char> memory, size_t page_size, const record_layout& layout);

    /// Takes note of what the kernel has written so far; only that is read.
    void catch_up();
    /// The latest time among the records noted.
    u64 newest_time();
    /// For a ring that has filled up: the time of the last record before which nothing was lost. A short
    /// record may still have fitted after long ones did not, and has a LOST record in front of it.
    u64 time_before_loss();
    /// Moves to the oldest unread record, if there is one, and gives its time.
    std::optional<u64> next_time();
    /// That record. It stays valid until pop().
    record front() { return record_at(tail_, front_size_); }
    /// Hands the front record's room back to the kernel.
    void pop();
    /// How full it is right now, from 0 to 1.
    double fill() const;
    /// Where the next record is read. It only grows.
    u64 position() const { return tail_; }
    /// Whether the kernel may have found no room for a record, with all from `since` on still unread.
    bool may_have_overflowed(u64 since) const;
    const record_layout& layout() const { return layout_; }

private:
    u32 unread_in_kernel() const;
    u32 size_at(u64 position) const;
    void prefetch(u64 position, u32 size) const;
    u64 time_at(u64 position, u32 size);
    record record_at(u64 position, u32 size);

    perf_event_mmap_page* control_;
    std::span<char> data_;
    record_layout layout_;
    u64 tail_ = 0;
    u64 head_ = 0;
    u32 front_size_ = 0;
    std::optional<u64> sample_time_at_;
    std::string joined_; ///< a record that straddles the end
};

/// Passes on records in order of time, and leaves in the rings those that an older one might still overtake.
/// On equal times, a ring that is earlier in the list goes first. `before_first` is called once it is settled
/// which records are passed on, while all of them are still in their rings.
void drain_in_order(std::span<ring* const> rings, const std::function<void(size_t, const record&)>& receive,
                    const std::function<void()>& before_first = {});

} // namespace op

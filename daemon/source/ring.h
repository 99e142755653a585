#pragma once

#include "daemon/source/records.h"

#include <functional>
#include <span>
#include <vector>

namespace op {

/// Reads a perf ring in place. The kernel appends records and moves data_head; we consume them and move
/// data_tail. When the ring is full the kernel drops new records, and later writes a LOST record.
///
/// A position is a count of bytes since the ring was made, so it only grows. One thread reads a ring.
class ring {
public:
    /// `memory` is the control page followed by 2^n data pages.
    ring(std::span<char> memory, size_t page_size, const record_layout& layout);

    /// Makes visible what the kernel has written so far. Later records stay hidden until the next call.
    void catch_up();
    /// The latest time among the visible records; 0 if there are none.
    u64 newest_time();
    /// For a ring that has filled up: the time of the last visible record before which nothing was lost.
    u64 time_before_loss();

    /// Makes the oldest visible record the front one, and gives its time. Nothing if there is none.
    std::optional<u64> next_time();
    /// The front record. It stays valid until pop().
    record front() { return record_at(tail_, front_size_); }
    /// Hands the front record's room back to the kernel.
    void pop();

    /// How full the ring is right now, from 0 to 1.
    double fill() const;
    /// The position of the oldest unread record.
    u64 position() const { return tail_; }
    /// Whether the kernel may have found no room for a side-band record, had nothing been consumed after the
    /// position `since`.
    bool may_have_overflowed(u64 since) const;
    const record_layout& layout() const { return layout_; }

private:
    size_t index_of(u64 position) const { return static_cast<size_t>(position & (data_.size() - 1)); }
    template <typename T>
    T word_at(u64 position) const;
    u32 unread_bytes() const;
    u32 size_at(u64 position) const;
    u64 time_at(u64 position, u32 size);
    record record_at(u64 position, u32 size);
    void prefetch(u64 position, u32 size) const;
    void release_up_to(u64 position);

    perf_event_mmap_page* control_;
    std::span<char> data_;
    record_layout layout_;
    u64 tail_ = 0; ///< the visible records start here
    u64 head_ = 0; ///< and end here
    u32 front_size_ = 0;
    std::optional<u64> sample_time_offset_; ///< from the start of a sample's header
    std::string joined_;                    ///< a copy of a record that wraps around the end of the ring
};

/// Merges the rings by time, and consumes their records. `receive` gets the index of a ring and a record.
/// Records that an older one might still overtake stay in their rings for the next call. On equal times, the
/// ring with the lower index goes first.
///
/// `before_first` is called when it is settled which records will be passed on, and none has been consumed.
void drain_in_order(std::span<ring* const> rings, const std::function<void(size_t, const record&)>& receive,
                    const std::function<void()>& before_first = {});

} // namespace op

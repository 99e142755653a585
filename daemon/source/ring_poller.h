#pragma once

#include "libutil++/os/file.h"

#include <span>

namespace op {

/// Sleeps until a perf ring needs draining, with one epoll instance for all of them. Only the thread that
/// drains the rings uses it.
class ring_poller {
public:
    /// Throws if no descriptor is left.
    ring_poller();

    /// wait() is to return when this perf event's ring reaches its watermark. Closing the event ends that.
    void watch(int event, bool follows_task);
    /// wait() is never to sleep longer than this, for the sake of a ring that is not watched.
    void wake_at_least_every(int milliseconds);
    /// Call it when all watched events have been closed.
    void forget_events() { live_task_events_ = 0; }

    /// Returns when a ring needs draining, one of the descriptors `others` is readable, or the time is up.
    /// The result is false if none of `others` can be readable. Pass the same `others` every time.
    bool wait(std::span<const int> others, int milliseconds);
    /// Whether any watched event follows a task that still lives, or one of whose children does.
    bool has_live_tasks() const { return live_task_events_ != 0; }

    /// Throws if the process cannot open one more descriptor.
    void check_for_spare_descriptor() const;

private:
    bool watch_others(std::span<const int> others);
    void drop_ended_event(int event);

    unique_fd epoll_;
    std::vector<int> watched_others_;
    size_t live_task_events_ = 0;
    int longest_sleep_ = INT32_MAX; ///< in milliseconds
};

} // namespace op

#pragma once

#include "daemon/source/sampler.h"

#include <unordered_map>

namespace op {

/// Keeps a thread's samples from going to the short-lived tasks that it starts. It is for a sampler whose
/// events follow tasks, as a plain user's do.
///
/// At a switch between two tasks that have the same inherited events, the kernel exchanges their events
/// instead of stopping one set and starting the other. A thread that takes turns with short-lived children so
/// hands each one its unfinished period, and never gets a sample. The kernel leaves a task's events alone if
/// one of them is not inherited. That makes a switch slower, by several times in a virtual machine, so a
/// thread gets such an event only once many of its children have ended.
///
/// Only the collector's main thread uses it.
class period_guard {
public:
    /// `source` must outlive this object.
    period_guard(const sampler& source, size_t most_descriptors)
        : source_(source), most_descriptors_(most_descriptors)
    {
    }

    /// Call it for every record.
    void note(const record& r);

private:
    void note_start(const task_record& task);
    void note_end(i32 thread);
    void guard(i32 thread);

    struct task_state {
        i32 creator = 0; ///< the thread that started it; 0 if that was not seen
        u32 ended_children = 0;
    };

    const sampler& source_;
    size_t most_descriptors_;
    std::unordered_map<i32, task_state> tasks_;      ///< by thread
    std::unordered_multimap<i32, unique_fd> guards_; ///< by thread
};

} // namespace op

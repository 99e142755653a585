#pragma once

#include "daemon/count/process_labels.h"
#include "daemon/source/records.h"
#include "daemon/track/cgroups.h"
#include "libop/config/settings.h"
#include "libop/model/context_limiter.h"
#include "libutil++/base/hash.h"

namespace op {

/// What a sample's labels are made from.
struct sample_origin {
    const sample_record& sample;
    const process* owner; ///< null for the idle task, and for a task outside our pid namespace
    u32 event;
    bool is_idle;
    std::string_view state, waker; ///< with waiting time
    std::string_view interrupt;    ///< its name, for time that belongs to no thread
};

/// Gives a sample its labels, and so the number of its context in the open interval. The labels are put
/// together only for a thread's first sample, and when one of them changes. Only the thread that drains the
/// rings uses it.
class context_cache {
public:
    context_cache(const settings& chosen, const system_view& system);

    void on_cgroup(const cgroup_record& created) { cgroups_.add(created.id, created.path); }
    /// `contexts` are those of the open interval.
    u32 number_of(const sample_origin& origin, interner<context>& contexts);
    void begin_interval();

private:
    /// All that a context follows from, apart from what is read from /proc.
    struct key {
        u64 names_version; ///< of the process; 0 without one
        u64 cgroup;
        u64 texts; ///< a hash of the state, the waker and the interrupt
        i32 tid, cpu;
        u32 event;
        bool is_idle;

        bool operator==(const key&) const = default;
    };
    struct cached_context {
        key made_for{};
        u32 number = 0;
        u64 labels_version = 0; ///< of its process_labels::reading
        u64 good_until = 0;     ///< likewise; 0 in an empty slot
    };
    static constexpr size_t cache_slots = 1024;

    void renew(cached_context& slot, const key& wanted, const sample_origin& origin,
               interner<context>& contexts);
    label_set labels_of(const sample_origin& origin, label_set from_proc);

    bool separates_threads_, separates_cpus_, separates_cgroups_;
    cgroup_names cgroups_;
    process_labels process_labels_;
    context_limiter limiter_;
    /// Direct-mapped, so that a look-up reads one slot, and ended threads need no clearing away.
    std::vector<cached_context> cached_ = std::vector<cached_context>(cache_slots);
};

} // namespace op

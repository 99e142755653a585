#pragma once

#include "daemon/source/records.h"
#include "daemon/track/cgroups.h"
#include "daemon/track/process.h"
#include "libop/config/settings.h"
#include "libop/model/sample_set.h"

#include <tsl/robin_map.h>

namespace op {

/// Gives a sample the number of its context in the open interval, without comparing names for each.
class context_cache {
public:
    context_cache(const settings& chosen, const system_view& system);

    cgroup_names& cgroups() { return cgroups_; }
    u32 number_of(const sample_record& s, process* p, u32 event, bool idle, interner<context>& contexts);
    void begin_interval();

private:
    struct key {
        u64 process, cgroup;
        i32 tid, cpu;
        u32 event;
        bool idle;
        bool operator==(const key&) const = default;
    };
    struct key_hash {
        size_t operator()(const key& k) const
        {
            return hash_pair(k.process << 6 ^ k.event,
                             k.cgroup ^ u64{static_cast<u32>(k.tid)} << 16 ^ static_cast<u32>(k.cpu));
        }
    };
    context describe(const sample_record& s, const process* p, u32 event, bool idle);

    bool by_thread_, by_cpu_, by_cgroup_, with_stacks_;
    cgroup_names cgroups_;
    tsl::robin_map<key, u32, key_hash> numbers_;
    u64 interval_ = 1;
};

} // namespace op

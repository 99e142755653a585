#include "daemon/count/context_cache.h"

namespace op {

context_cache::context_cache(const settings& chosen, const system_view& system)
    : by_thread_(chosen.separate_thread), by_cpu_(chosen.separate_cpu), by_cgroup_(chosen.separate_cgroup),
      with_stacks_(chosen.callgraph_depth != 0), cgroups_(system)
{
}

context context_cache::describe(const sample_record& s, const process* p, u32 event, bool idle)
{
    context c{event};
    c.labels.set(label_key::idle, idle ? "yes" : "").set(label_key::executable, p ? p->app : "");
    c.labels.set_number(label_key::cpu, by_cpu_ ? s.cpu : -1);
    if (by_thread_)
        c.labels.set_number(label_key::tgid, s.pid).set_number(label_key::tid, s.tid);
    if (by_thread_ || (!c.labels.has(label_key::executable) && with_stacks_)) {
        if (p)
            c.labels.set(label_key::thread, p->threads.contains(s.tid) ? p->threads.at(s.tid) : p->name);
        else if (s.pid == 0)
            c.labels.set(label_key::thread, "swapper");
    }
    if (by_cgroup_)
        c.labels.set(label_key::cgroup, cgroups_.path_of(s.cgroup));
    return c;
}

u32 context_cache::number_of(const sample_record& s, process* p, u32 event, bool idle,
                             interner<context>& contexts)
{
    if (p && event == 0 && !by_thread_ && !by_cpu_ && !by_cgroup_) { // the usual case: one for each process
        auto& last = p->last_context;
        if (last.serial != p->serial || last.interval != interval_)
            last = {p->serial, interval_, contexts.add(describe(s, p, event, idle))};
        return last.number;
    }
    constexpr size_t most_cached = 8192;
    const u64 owner = p ? p->serial : s.pid == 0 ? 0 : UINT64_MAX;
    const key wanted{owner, by_cgroup_ ? s.cgroup : 0, by_thread_ ? s.tid : -1, by_cpu_ ? s.cpu : -1, event,
                     idle};
    if (const auto known = numbers_.find(wanted); known != numbers_.end())
        return known->second;
    if (numbers_.size() >= most_cached)
        numbers_.clear();
    return numbers_[wanted] = contexts.add(describe(s, p, event, idle));
}

void context_cache::begin_interval()
{
    numbers_.clear();
    ++interval_;
}

} // namespace op

#include "daemon/count/context_cache.h"

namespace op {
namespace {

u64 hash_of_texts(const sample_origin& origin)
{
    if (origin.state.empty() && origin.waker.empty() && origin.interrupt.empty())
        return 0;
    return hash_bytes(origin.state, hash_bytes(origin.waker, hash_bytes(origin.interrupt)));
}

/// Reports show an interrupt where they show a sample's program, which is by the last part of its path.
std::string interrupt_as_program(std::string_view name)
{
    std::string shown = strf("[{}]", name);
    std::replace(shown.begin(), shown.end(), '/', '-');
    return shown;
}

} // namespace

context_cache::context_cache(const settings& chosen, const system_view& system)
    : separates_threads_(chosen.separate_thread), separates_cpus_(chosen.separate_cpu),
      separates_cgroups_(chosen.separate_cgroup), cgroups_(system),
      process_labels_(system, chosen.record_command), limiter_(separates_cgroups_)
{
}

label_set context_cache::labels_of(const sample_origin& origin, label_set from_proc)
{
    const sample_record& sample = origin.sample;
    label_set labels = std::move(from_proc);
    if (const process* owner = origin.owner) {
        const std::string_view thread = owner->name_of_thread(sample.tid);
        labels.set(label_key::thread, thread).set(label_key::executable, owner->app);
        // Reports name a process after its executable, or else after the thread.
        if (owner->app.empty() && owner->name != thread)
            labels.set(label_key::process, owner->name);
    } else if (sample.pid == 0) {
        labels.set(label_key::thread, "swapper");
    } else if (!origin.interrupt.empty()) {
        labels.set(label_key::thread, origin.interrupt);
        labels.set(label_key::executable, interrupt_as_program(origin.interrupt));
    }
    labels.set(label_key::state, origin.state).set(label_key::waker, origin.waker);
    if (origin.is_idle)
        labels.set(label_key::idle, idle_label_value);
    if (separates_threads_)
        labels.set_number(label_key::tgid, sample.pid).set_number(label_key::tid, sample.tid);
    if (separates_cpus_)
        labels.set_number(label_key::cpu, sample.cpu);

    if (sample.cgroup != 0) {
        const std::string path = cgroups_.path_of(sample.cgroup, sample.tid);
        const bool needs_stand_in = path.empty() && separates_cgroups_; // so that it still has its own column
        labels.set(label_key::cgroup, needs_stand_in ? strf("(cgroup {})", sample.cgroup) : path);
    }
    return labels;
}

void context_cache::renew(cached_context& slot, const key& wanted, const sample_origin& origin,
                          interner<context>& contexts)
{
    static const process_labels::reading without_process{.good_until = UINT64_MAX};
    const bool sample_lacks_cgroup = origin.sample.cgroup == 0;
    const process_labels::reading& from_proc =
        origin.owner ? process_labels_.of(*origin.owner, origin.sample.time, sample_lacks_cgroup)
                     : without_process;
    const bool is_unchanged =
        slot.good_until != 0 && slot.made_for == wanted && slot.labels_version == from_proc.version;
    const u32 number = is_unchanged
                           ? slot.number
                           : limiter_.add({origin.event, labels_of(origin, from_proc.labels)}, contexts);
    slot = {wanted, number, from_proc.version, from_proc.good_until};
}

u32 context_cache::number_of(const sample_origin& origin, interner<context>& contexts)
{
    const sample_record& sample = origin.sample;
    const key wanted{origin.owner ? origin.owner->names_version : 0,
                     sample.cgroup,
                     hash_of_texts(origin),
                     sample.tid,
                     separates_cpus_ ? sample.cpu : -1,
                     origin.event,
                     origin.is_idle};
    const u64 variant = u64{static_cast<u32>(wanted.cpu)} << 32 | wanted.event << 1 | u32{wanted.is_idle};
    cached_context& slot =
        cached_[hash_pair(static_cast<u32>(wanted.tid), variant ^ wanted.texts) % cache_slots];
    if (slot.made_for != wanted || sample.time >= slot.good_until)
        renew(slot, wanted, origin, contexts);
    return slot.number;
}

void context_cache::begin_interval()
{
    std::fill(cached_.begin(), cached_.end(), cached_context());
    limiter_ = context_limiter(separates_cgroups_);
}

} // namespace op

#include "daemon/import/tail_records.h"

namespace op {
namespace {

/// Whether perf synthesizes records of this type, to describe what exists already.
bool describes_state(const record& candidate)
{
    switch (candidate.type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
    case record_ksymbol:
    case record_cgroup:
        return true;
    default:
        return false;
    }
}

/// The records of mappings and tasks all start with the pid.
i32 leading_pid(const record& of_task)
{
    return native_reader(of_task.body).get<i32>();
}

std::pair<i32, u64> pid_and_start_of(const record& of_mapping)
{
    const mapping_record mapping = parse_mapping(of_mapping);
    return {mapping.pid, mapping.start.value};
}

} // namespace

bool tail_records::add(std::string_view bytes, u64 time)
{
    const record next = record::from(bytes);
    if (belongs_to_tail(next, time)) {
        tail_.emplace_back(bytes);
        return true;
    }
    if (next.type == PERF_RECORD_SAMPLE)
        has_seen_samples_ = true;
    else if (next.type == perf_format::finished_init && has_seen_samples_)
        is_past_finished_init_ = true;
    else if (next.type == PERF_RECORD_COMM && parse_name(next).is_exec)
        pids_that_ran_exec_.insert(leading_pid(next));
    else if (perf_format::is_mapping(next))
        new_mappings_.insert(pid_and_start_of(next));
    return false;
}

/// A synthesized record is known by its lack of a time. If no record has a time, only FINISHED_INIT marks the
/// tail.
bool tail_records::belongs_to_tail(const record& candidate, u64 time) const
{
    if (!describes_state(candidate) || time != 0 || !has_seen_samples_)
        return false;
    const recorded_event& writer = header_.writer_of(candidate);
    const bool real_records_have_times = writer.layout.sample_id_all && writer.has(PERF_SAMPLE_TIME);
    return real_records_have_times || is_past_finished_init_;
}

/// A program or a mapping that came during the recording has a record of its own from that time, and must not
/// name the samples before it.
bool tail_records::is_true_from_the_start(const record& of_tail) const
{
    if (of_tail.type == record_ksymbol || of_tail.type == record_cgroup)
        return true;
    if (pids_that_ran_exec_.contains(leading_pid(of_tail)))
        return false;
    return !perf_format::is_mapping(of_tail) || !new_mappings_.contains(pid_and_start_of(of_tail));
}

strings tail_records::true_from_the_start() const
{
    strings chosen;
    for (const std::string& bytes : tail_)
        if (is_true_from_the_start(record::from(bytes)))
            chosen.push_back(bytes);
    return chosen;
}

} // namespace op

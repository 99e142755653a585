#include "daemon/import/ordered_records.h"

#include "daemon/import/perf_format.h"
#include "daemon/import/round_sorter.h"

namespace op {

void read_in_order(surveyed_recording& recording, wanted_records wanted,
                   const std::function<void(const record& next, u64 time)>& receive)
{
    const perf_header& header = recording.header();
    round_sorter sorter([&](std::string_view bytes, u64 time) {
        record next = record::from(bytes);
        // perf synthesizes a FORK for each running task. This flag marks those, but old perf does not set it.
        if (next.type == PERF_RECORD_FORK && time == 0)
            next.misc |= misc_fork_exec;
        receive(next, time);
    });
    for (const std::string& bytes : recording.survey.opening_records)
        sorter.add(bytes, header.time_of(record::from(bytes)));

    // A backward ring is written out at the end, long after the rounds that its samples belong to.
    const bool can_trust_rounds = !header.has_backward_rings();
    u64 position = 0;
    recording.file.read_records("importing", [&](std::string_view bytes) {
        const record next = record::from(bytes);
        const bool is_in_tail = recording.survey.tail_positions.contains(position);
        const bool is_unwanted = next.type == PERF_RECORD_SAMPLE && wanted == wanted_records::without_samples;
        ++position;
        if (next.type == perf_format::finished_round && can_trust_rounds)
            sorter.end_round();
        else if (!perf_format::is_tool_record(next) && !is_in_tail && !is_unwanted)
            sorter.add(bytes, header.time_of(next));
    });
    sorter.finish();
}

} // namespace op

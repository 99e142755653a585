#include "daemon/source/duplicate_filter.h"

namespace op {

bool duplicate_filter::is_duplicate(const record& r, const record_layout& layout, u32 event, i32 cpu)
{
    if (r.type == PERF_RECORD_FORK || r.type == PERF_RECORD_EXIT) { // its id may pass to another thread
        const i32 tid = parse_task(r).tid;
        first_ids_.erase(first_ids_.lower_bound({tid, 0, 0}),
                         first_ids_.upper_bound({tid, UINT32_MAX, INT32_MAX}));
    }
    const std::optional<u64> id = r.type == PERF_RECORD_SAMPLE ? event_id_of(r, layout) : std::nullopt;
    if (!id)
        return false;
    const i32 tid = parse_sample(r, layout).tid;
    return first_ids_.try_emplace({tid, event, cpu}, *id).first->second != *id;
}

} // namespace op

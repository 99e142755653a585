// When a CPU goes offline, the kernel detaches the events on that whole CPU, and does not restore them when
// it comes back. It tells their owner nothing.
#include "daemon/source/stream_set.h"

#include <algorithm>

#include <unistd.h>

namespace op {

/// The enabled time of a detached event stands still.
cpu_list stream_set::cpus_with_live_events() const
{
    constexpr useconds_t microseconds_between_readings = 10;
    cpu_list live;
    for (const event_stream& stream : streams_) {
        if (!stream.is_side_band())
            continue;
        const u64 before = stream.read_totals(system().perf()).enabled;
        usleep(microseconds_between_readings);
        const u64 after = stream.read_totals(system().perf()).enabled;
        if (after != before)
            live.push_back(stream.cpu);
    }
    std::sort(live.begin(), live.end());
    return live;
}

void stream_set::follow_hotplug()
{
    if (!sees_all_tasks_) // events that follow tasks survive
        return;
    // The count of uevents reveals a CPU that went and came back between two looks.
    std::string state =
        system().text("/sys/devices/system/cpu/online") + " " + system().text("/sys/kernel/uevent_seqnum");
    if (state == hotplug_state_)
        return;
    hotplug_state_ = std::move(state);

    const cpu_list live = cpus_with_live_events();
    const auto is_detached = [&](const event_stream& stream) {
        return !has_cpu(live, stream.cpu) && !follows_tasks(stream.event);
    };
    std::erase_if(streams_, is_detached);
    for (const i32 cpu : online_cpus(system())) {
        if (has_cpu(live, cpu))
            continue;
        try {
            // With no threads given, the events that follow tasks are not opened a second time.
            if (!open_cpu(cpu, {}))
                fail("the limit on locked memory is used up; raise ulimit -l");
        } catch (const error& failure) {
            warn(strf("CPU {} came online and is not sampled: {}", cpu, failure.what()));
        }
    }
    index_rings();
    if (hooks_all_)
        hook_streams(/*only_inherited=*/false);
}

} // namespace op

#include "daemon/events/encoded_event.h"

namespace op {

bool encoded_event::is_clock() const
{
    const event_code& code = codes.front();
    return code.type == PERF_TYPE_SOFTWARE &&
           (code.config == PERF_COUNT_SW_CPU_CLOCK || code.config == PERF_COUNT_SW_TASK_CLOCK);
}

bool encoded_event::is_cycles() const
{
    return codes.front() == event_code{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES};
}

bool encoded_event::needs_pmu() const
{
    const u32 type = codes.front().type;
    return type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT && !is_probe();
}

u64 encoded_event::least_count() const
{
    constexpr u64 for_time = 10'000;
    constexpr u64 for_other_hardware_events = 500;
    if (is_clock() || is_cycles())
        return for_time;
    return needs_pmu() ? for_other_hardware_events : 1;
}

event encoded_event::stored() const
{
    event result = described;
    if (weight.is_set() || is_measured_time(described.name)) {
        result.weighted = true;
        result.count = 0;
    }
    return result;
}

perf_event_attr encoded_event::attr(const event_code& code) const
{
    const bool is_sampled = described.count != 0; // otherwise it is only counted
    perf_event_attr result{};
    result.size = sizeof result;
    result.type = code.type;
    result.config = code.config;
    // The PMUs of probes take the address of the target's name in config1.
    result.config1 = is_probe() ? reinterpret_cast<uintptr_t>(probe_target.c_str()) : code.config1;
    result.config2 = code.config2;
    result.sample_period = described.count;
    result.freq = has_frequency();
    result.exclude_kernel = !described.kernel;
    result.exclude_user = !described.user;
    result.precise_ip = is_sampled ? least_precision : 0;
    result.disabled = 1;
    return result;
}

} // namespace op

#include "daemon/source/ring_size.h"

#include "daemon/source/mapped_ring.h"
#include "libutil++/os/process.h"

#include <algorithm>
#include <bit>

namespace op {
namespace {

/// Even if the user asks for more.
constexpr u64 largest_ring_bytes = 256 << 20;
/// A ring is to be drained by the time that one of this many parts of it is full.
constexpr u64 ring_parts = 4;

u64 usual_sample_bytes(const sampling_plan& plan)
{
    constexpr u64 fixed_fields = 48;
    constexpr u64 usual_call_chain = 256;
    return fixed_fields + (plan.with_call_chain ? usual_call_chain : 0) + plan.stack_size;
}

u64 longest_sample_bytes(const sampling_plan& plan)
{
    constexpr u64 fixed_fields = 64;
    constexpr u64 longest_chain = 1100; // at the default of kernel.perf_event_max_stack
    constexpr u64 all_registers = 300;
    return fixed_fields + (plan.with_call_chain ? longest_chain + all_registers : 0) + plan.stack_size;
}

/// A generous guess, for one busy CPU.
u64 expected_samples_per_second(const encoded_event& sampled)
{
    constexpr u64 probe_hits_per_second = 400'000;
    constexpr u64 cycles_per_second = 3'000'000'000; // other events are taken to be no more frequent
    constexpr u64 shortest_period_to_plan_for = 10'000;
    if (sampled.is_probe())
        return probe_hits_per_second;
    if (sampled.has_frequency())
        return sampled.described.count;
    const u64 events_per_second = sampled.is_clock() ? u64{second} : cycles_per_second;
    return events_per_second / std::max(sampled.described.count, shortest_period_to_plan_for) + 1;
}

u64 largest_default_ring_bytes(const sampling_plan& plan, const encoded_event& sampled)
{
    constexpr u64 on_small_machines = 2 << 20, usual = 8 << 20;
    constexpr u64 for_a_burst = 64 << 20, for_bursts_on_all_cpus = 128 << 20;
    if (plan.small_machine)
        return on_small_machines;
    // A loop can hit a probe a thousand times before the collector has unwound its first stack.
    const bool comes_in_bursts = sampled.is_probe() || sampled.is_tracepoint();
    if (!comes_in_bursts || !plan.copies_stacks())
        return usual;
    return std::clamp(std::bit_floor(for_bursts_on_all_cpus / plan.cpu_count), usual, for_a_burst);
}

u64 wanted_sample_ring_bytes(const sampling_plan& plan, const encoded_event& sampled)
{
    if (plan.ring_samples != 0)
        return std::min(plan.ring_samples * usual_sample_bytes(plan), largest_ring_bytes);
    // A ring wakes the collector whenever another quarter has been written, even if it was drained meanwhile.
    const u64 least = plan.wakes_rarely && plan.with_call_chain ? 512 << 10 : 128 << 10;
    const u64 most = largest_default_ring_bytes(plan, sampled);
    const u64 for_half_a_second = expected_samples_per_second(sampled) * usual_sample_bytes(plan) / 2;
    return std::clamp(for_half_a_second, least, most);
}

size_t mappable_ring_bytes(u64 wanted, unsigned halvings, u64 least)
{
    const u64 shrunk = std::bit_ceil(wanted) >> halvings;
    return static_cast<size_t>(std::max({shrunk, std::bit_ceil(least), u64{smallest_ring_bytes()}}));
}

/// Waking the collector costs far more than a sample, and each ring's watermark would wake it separately,
/// even just after all rings were drained. A clock event's rate is known, so one timer can serve its rings on
/// all CPUs instead. This gives the time in which such a ring may need draining; nothing if a timer is no
/// gain.
std::optional<int> drain_timer_for(const sampling_plan& plan, const encoded_event& sampled, size_t ring_bytes)
{
    constexpr u64 shortest_milliseconds = 8;
    constexpr u64 longest_milliseconds = 1000;
    if (!sampled.is_clock() || plan.wakes_rarely)
        return std::nullopt;
    const u64 samples_that_fit = ring_bytes / ring_parts / longest_sample_bytes(plan);
    const u64 period = std::min<u64>(sampled.described.count, second);
    const u64 milliseconds = samples_that_fit * period / millisecond;
    if (milliseconds < shortest_milliseconds)
        return std::nullopt;
    return static_cast<int>(std::min(milliseconds, longest_milliseconds));
}

} // namespace

u32 ring_size::wakeup_watermark() const
{
    return static_cast<u32>(drain_milliseconds ? data_bytes : data_bytes / ring_parts);
}

ring_size sample_ring_size(const sampling_plan& plan, const encoded_event& sampled, unsigned halvings)
{
    if (sampled.serves_other_events()) { // room for a quarter of a second at 100,000 switches a second
        constexpr u64 longest_record = 512;
        const u64 wanted = sampled.role == stream_role::kernel_trace ? 4 << 20 : 2 << 20;
        return {mappable_ring_bytes(plan.small_machine ? wanted / 4 : wanted, halvings, longest_record)};
    }
    const u64 two_samples = 2 * usual_sample_bytes(plan);
    const size_t bytes = mappable_ring_bytes(wanted_sample_ring_bytes(plan, sampled), halvings, two_samples);
    return {bytes, drain_timer_for(plan, sampled, bytes)};
}

ring_size side_band_ring_size(const sampling_plan& plan, unsigned halvings)
{
    constexpr u64 usual_mapping_record = 128;
    const u64 least = plan.small_machine ? 64 << 10 : 128 << 10;
    const u64 wanted = std::clamp(plan.ring_samples * usual_mapping_record, least, largest_ring_bytes);
    return {mappable_ring_bytes(wanted, halvings, usual_mapping_record)};
}

} // namespace op

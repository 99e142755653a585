// What a sampler asks of the kernel for each event, and how large it makes the rings.
#include "daemon/source/chain_limit.h"
#include "daemon/source/stream.h"

#include <algorithm>

#include <unistd.h>

namespace op {

size_t sampler::ring_bytes_for(u32 event) const
{
    u64 bytes = plan_.small_machine ? 64 << 10 : 128 << 10;
    u64 least = static_cast<u64>(getpagesize());
    if (event == side_band) {
        constexpr u64 usual_mapping_record = 128;
        bytes = std::clamp<u64>(plan_.ring_samples * usual_mapping_record, bytes, 256 << 20);
    } else {
        const encoded_event& e = plan_.events[event];
        const u64 record_size = 48 + (plan_.with_call_chain ? 256 : 0) + plan_.stack_size;
        const u64 per_second = e.is_probe() ? 400'000
                                            : (e.is_clock() ? 1'000'000'000 : 3'000'000'000) /
                                                      std::max<u64>(e.described.count, 10'000) +
                                                  1;
        const u64 most = plan_.small_machine ? 2 << 20 : 8 << 20;
        bytes = plan_.ring_samples != 0 ? std::min<u64>(plan_.ring_samples * record_size, 256 << 20)
                                        : std::clamp<u64>(per_second * record_size / 2, 128 << 10, most);
        least = std::max(least, std::bit_ceil(2 * record_size));
    }
    return static_cast<size_t>(std::max(least, std::bit_ceil(bytes) >> shrink_));
}

/// A waking costs far more than a sample, and each ring's watermark would wake us by itself, even if the ring
/// had just been read. A clock's rate is known, so one timer can serve the rings of all CPUs instead.
/// This gives the milliseconds in which a quarter of the ring can fill.
std::optional<int> sampler::timer_for(u32 event, size_t ring_bytes) const
{
    constexpr u64 longest_chain = 1100, registers = 300, shortest_timer = 8;
    if (event == side_band || !plan_.events[event].is_clock())
        return std::nullopt;
    const u64 longest_record =
        64 + (plan_.with_call_chain ? longest_chain + registers : 0) + plan_.stack_size;
    const u64 period = std::min<u64>(plan_.events[event].described.count, 1'000'000'000);
    const u64 time = std::min<u64>(ring_bytes / 4 / longest_record * period / 1'000'000, 1000);
    return time >= shortest_timer ? std::optional(static_cast<int>(time)) : std::nullopt;
}

perf_event_attr sampler::attr_for(u32 event, const event_code& code, size_t ring_bytes) const
{
    perf_event_attr attr{};
    if (event == side_band) {
        attr.type = PERF_TYPE_SOFTWARE;
        attr.config = PERF_COUNT_SW_DUMMY;
        attr.exclude_kernel = 1;
        attr.disabled = 1;
        attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = attr.ksymbol = 1;
        attr.cgroup = 1;
    } else {
        attr = plan_.events[event].attr(code);
        attr.exclude_idle = !plan_.pids.empty() && plan_.events[event].is_clock();
        attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CGROUP | (plan_.with_cpu ? PERF_SAMPLE_CPU : 0) |
                           (plan_.with_call_chain ? PERF_SAMPLE_CALLCHAIN : 0);
        if (plan_.stack_size != 0) {
            attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
            attr.sample_regs_user = plan_.user_registers;
            attr.sample_stack_user = std::min(plan_.stack_size, largest_copy_before_fields(system_));
            attr.exclude_callchain_user = 1;
        }
        attr.exclude_callchain_kernel = plan_.with_call_chain && attr.exclude_kernel;
        if (plan_.interrupt_registers != 0 && !attr.exclude_kernel) {
            attr.sample_type |= PERF_SAMPLE_REGS_INTR;
            attr.sample_regs_intr = plan_.interrupt_registers;
        }
    }
    attr.sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | read_format_lost;
    attr.sample_id_all = attr.use_clockid = attr.watermark = 1;
    attr.clockid = CLOCK_MONOTONIC;
    attr.wakeup_watermark = static_cast<u32>(timer_for(event, ring_bytes) ? ring_bytes : ring_bytes / 4);
    return attr;
}

} // namespace op

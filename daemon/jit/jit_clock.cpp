#include "daemon/jit/jit_clock.h"

#include "libutil++/os/process.h"

#include <cmath>

namespace op {

std::optional<u64> read_cpu_counter()
{
#if defined(__x86_64__) || defined(__i386__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    u64 ticks = 0;
    asm volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return std::nullopt;
#endif
}

/// The thread may lose its CPU between two reads, so the quickest of a few tries counts.
jit_clock::reading jit_clock::read_both()
{
    constexpr int tries = 4;
    reading best;
    u64 least_duration = UINT64_MAX;
    for (int done = 0; done < tries; ++done) {
        const u64 before = read_cpu_counter().value_or(0);
        const i64 time = monotonic_now();
        const u64 duration = read_cpu_counter().value_or(0) - before;
        if (duration <= least_duration) {
            least_duration = duration;
            best = {before + duration / 2, time};
        }
    }
    return best;
}

void jit_clock::use_cpu_counter()
{
    if (std::exchange(uses_cpu_counter_, true))
        return;
    // This gives the rate to about one part in 20,000. Later looks improve on that.
    oldest_ = middle_ = read_both();
    sleep_for(millisecond);
    newest_ = read_both();
}

void jit_clock::note_look(const writer_times& writer)
{
    writer_ = writer;
    looked_at_ = monotonic_now();
    if (!uses_cpu_counter_)
        return;
    // NTP changes the rate of CLOCK_MONOTONIC, so only the recent past is measured.
    constexpr i64 enough_for_a_rate = 10 * second;
    newest_ = read_both();
    if (newest_.time - middle_.time > enough_for_a_rate)
        oldest_ = std::exchange(middle_, newest_);
}

/// Nothing if the result is out of all range.
std::optional<i64> jit_clock::convert(u64 stamp) const
{
    constexpr i64 a_century = i64{100} * 365 * 86400 * second;
    if (!uses_cpu_counter_) {
        if (stamp > a_century || std::abs(writer_.namespace_offset) > a_century)
            return std::nullopt;
        return static_cast<i64>(stamp) - writer_.namespace_offset;
    }
    if (newest_.ticks <= oldest_.ticks)
        return std::nullopt;
    const double tick_length =
        static_cast<double>(newest_.time - oldest_.time) / static_cast<double>(newest_.ticks - oldest_.ticks);
    const double age = static_cast<double>(static_cast<i64>(newest_.ticks - stamp)) * tick_length;
    if (std::abs(age) > static_cast<double>(a_century))
        return std::nullopt;
    return newest_.time - static_cast<i64>(age);
}

std::optional<u64> jit_clock::time_of(u64 stamp)
{
    // /proc rounds a start down to 10 ms, a coarse clock lags as much, and a measured rate is not exact.
    const i64 error_of_rate = uses_cpu_counter_ ? (looked_at_ - writer_.started) / 100 : 0;
    const i64 earliest = writer_.started - 20 * millisecond - error_of_rate;
    const i64 latest = looked_at_ + millisecond;
    const i64 time = convert(stamp).value_or(0);
    is_matched_ = is_matched_ && stamp != 0 && time > 0 && time >= earliest && time <= latest;
    return is_matched_ ? std::optional(static_cast<u64>(time)) : std::nullopt;
}

} // namespace op

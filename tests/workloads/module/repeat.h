/* SPDX-License-Identifier: GPL-2.0 */
/* The modules' counterpart of REPEAT_FOR in ../burn.h. While the host does not run the emulator, the guest's
 * clocks go on and the sampler does not, so a lap counts for at most one sampling period. */
#include <linux/minmax.h>
#include <linux/timekeeping.h>

struct stopwatch {
    u64 lap_start, sampled; /* in nanoseconds */
};

static __always_inline void end_lap(struct stopwatch* watch)
{
    const u64 now = ktime_get_ns();

    watch->sampled += min_t(u64, now - watch->lap_start, NSEC_PER_MSEC);
    watch->lap_start = now;
}

/* Repeats the next statement for that much sampled time. Keep one round of it under a millisecond. */
#define REPEAT_FOR_MS(ms)                                                                                    \
    for (struct stopwatch watch = {ktime_get_ns(), 0}; watch.sampled < (u64)(ms)*NSEC_PER_MSEC;              \
         end_lap(&watch))

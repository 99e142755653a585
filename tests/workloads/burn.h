/* Makes a workload's sample counts known in advance: BURN(0.3) gets 300 samples at one a millisecond, also on
 * a busy machine and in a VM whose host takes the CPU away (steal).
 *
 * Neither wall time nor CPU time would do. The cpu-clock sampler is a timer on the guest's wall clock, and
 * each tick goes to the thread that is on the CPU:
 *  - while another thread runs, this one gets no ticks, though wall time goes on;
 *  - during a short steal the ticks keep coming, though the kernel leaves steal out of CPU time;
 *  - a stall of many periods brings one tick, though wall time goes on, and under QEMU CPU time too.
 * The stopwatch below follows the same three rules, and knows nothing of opsuite.
 */
#pragma once
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for RUSAGE_THREAD */
#endif
#include <sys/resource.h>
#include <time.h>

#define KEEP __attribute__((noinline, used))

/* Repeats the next statement for that much sampled time. Keep one round of it under a millisecond. */
#define REPEAT_FOR(seconds)                                                                                  \
    for (struct stopwatch watch = start_stopwatch(); watch.sampled < (seconds); end_lap(&watch))

#ifdef __x86_64__
#define SPINS_IN_A_LAP 400000
#else /* the ARM tests run in an emulator */
#define SPINS_IN_A_LAP 40000
#endif

/* Spends that much sampled time in the function, and on the line, that expands it. */
#define BURN(seconds)                                                                                        \
    REPEAT_FOR(seconds)                                                                                      \
        for (volatile unsigned spin = 0; spin < SPINS_IN_A_LAP; spin = spin + 1) {                           \
        }

struct thread_clocks {
    double cpu, wall;
    long context_switches;
};

struct stopwatch {
    struct thread_clocks lap_start;
    double shortest_lap; /* what a lap takes when nothing disturbs it */
    double sampled;
};

static inline __attribute__((always_inline)) double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) double cpu_seconds(void)
{
    return seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

/* Threads are mostly preempted as a system call returns. No call returns between the last two readings, so
 * a context switch and the wall time that it took fall into the same lap. */
static inline __attribute__((always_inline)) struct thread_clocks read_thread_clocks(void)
{
    struct thread_clocks now;
    struct rusage usage;
    now.cpu = cpu_seconds();
    now.wall = seconds_on(CLOCK_MONOTONIC);
    getrusage(RUSAGE_THREAD, &usage); /* NOLINT(bugprone-signal-handler): a bare system call */
    now.context_switches = usage.ru_nvcsw + usage.ru_nivcsw;
    return now;
}

static __attribute__((noinline, unused)) struct stopwatch start_stopwatch(void)
{
    const struct stopwatch watch = {read_thread_clocks(), 0, 0};
    return watch;
}

static __attribute__((noinline, unused)) void end_lap(struct stopwatch* watch)
{
    const double sampling_period = 0.001;
    const double longest_undisturbed_lap = 0.008; /* even under QEMU */
    const struct thread_clocks now = read_thread_clocks();
    const int kept_the_cpu = now.context_switches == watch->lap_start.context_switches;
    const double lap = kept_the_cpu ? now.wall - watch->lap_start.wall : now.cpu - watch->lap_start.cpu;
    const double lap_with_one_stall = watch->shortest_lap + sampling_period;
    watch->sampled += lap < lap_with_one_stall ? lap : lap_with_one_stall;
    if (watch->shortest_lap == 0 || lap < watch->shortest_lap)
        watch->shortest_lap = lap < longest_undisturbed_lap ? lap : longest_undisturbed_lap;
    watch->lap_start = now;
}

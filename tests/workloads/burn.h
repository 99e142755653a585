/* Burns CPU in the function that expands it. The time is the thread's own, so shares hold on a busy machine.
 */
#pragma once
#include <time.h>

#define KEEP __attribute__((noinline, used))

static inline __attribute__((always_inline)) double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#define BURN(seconds)                                                                                        \
    for (double end = cpu_seconds() + (seconds); cpu_seconds() < end;)                                       \
        for (volatile unsigned spin = 0; spin < 400000; spin = spin + 1) {                                   \
        }

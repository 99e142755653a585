// A device's main loop: it handles a frame every 10 ms, for a second. CHECKS says how often it checks each
// one.
#include <time.h>

#ifndef CHECKS
#define CHECKS 1
#endif

static volatile unsigned sink;

__attribute__((noinline)) void parse_frame(void)
{
    for (unsigned byte = 0; byte < 1000000; ++byte)
        sink = sink * 31 + byte;
}

__attribute__((noinline)) void check_frame(void)
{
    for (unsigned byte = 0; byte < 500000; ++byte)
        sink = sink * 33 ^ byte;
}

int main(void)
{
    struct timespec next;
    clock_gettime(CLOCK_MONOTONIC, &next);
    for (int frame = 0; frame < 100; ++frame) {
        parse_frame();
        for (int check = 0; check < CHECKS; ++check)
            check_frame();
        next.tv_nsec += 10000000;
        next.tv_sec += next.tv_nsec / 1000000000;
        next.tv_nsec %= 1000000000;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
    }
    return 0;
}

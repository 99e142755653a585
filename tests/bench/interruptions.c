/* interruptions FRAMES main|thread: spins below that many frames of 256 bytes, and prints the median length
 * of the interruptions that sampling at 4 kHz makes, in microseconds. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static long long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static int longest_first(const void* one, const void* other)
{
    return *(const int*)other - *(const int*)one;
}

/* The samples are taken to be the longest gaps, since a hypervisor makes many shorter ones. */
static void spin(void)
{
    enum { seconds = 2, samples = 4000 * seconds, most_gaps = 100 * samples, shortest_gap_in_ns = 500 };
    static int gaps[most_gaps];
    size_t count = 0;
    for (long long start = now(), last = start; last - start < seconds * 1000000000LL;) {
        const long long gap = now() - last;
        last += gap;
        if (gap >= shortest_gap_in_ns && count < most_gaps)
            gaps[count++] = (int)gap;
    }
    qsort(gaps, count, sizeof gaps[0], longest_first);
    const int median = gaps[samples / 2];
    printf("%f\n", median / 1000.0);
}

__attribute__((noinline)) static void descend(long frames)
{
    volatile char room[240];
    room[0] = 1;
    if (frames > 0)
        descend(frames - 1);
    else
        spin();
    room[1] = room[0];
}

static void* run(void* frames)
{
    descend(strtol(frames, NULL, 10));
    return NULL;
}

int main(int argc, char** argv)
{
    if (argc != 3)
        return 2;
    if (strcmp(argv[2], "main") == 0)
        return run(argv[1]) != NULL;
    pthread_t thread;
    return pthread_create(&thread, NULL, run, argv[1]) || pthread_join(thread, NULL);
}

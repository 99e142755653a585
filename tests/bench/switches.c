/* Jobs that switch often.
 *
 *     switches spins SECONDS                     prints how many spins take that long
 *     switches ping-pong|server SPINS REQUESTS   serves so many requests, of so many spins each
 *
 * A job prints the seconds that it took, its context switches a second, and its CPU seconds. The server's
 * pace is set by a timer, so the first figure is its CPU time too. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { workers = 8 };
static int requests[workers][2], replies[2];
static long spins;

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static __attribute__((noinline)) void work(void)
{
    for (volatile long spin = 0; spin < spins; spin = spin + 1) {
    }
}

/* Sets `spins`, so that work() takes about that long. */
static void set_work(double seconds)
{
    spins = 20000000;
    const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    work();
    spins = (long)((double)spins * seconds / (seconds_on(CLOCK_THREAD_CPUTIME_ID) - start));
}

static void* serve(void* own_requests)
{
    char byte = 0;
    while (read(*(int*)own_requests, &byte, 1) == 1) {
        work();
        if (write(replies[1], &byte, 1) != 1)
            abort();
    }
    return NULL;
}

int main(int argc, char** argv)
{
    if (argc == 3 && strcmp(argv[1], "spins") == 0) {
        set_work(strtod(argv[2], NULL));
        return printf("%ld\n", spins) < 0;
    }
    if (argc != 4 || pipe(replies) != 0)
        return 2;
    const int is_server = strcmp(argv[1], "server") == 0;
    const int threads = is_server ? workers : 1;
    const long rounds = strtol(argv[3], NULL, 10);
    spins = strtol(argv[2], NULL, 10);
    for (int i = 0; i < threads; ++i) {
        pthread_t thread;
        if (pipe(requests[i]) != 0 || pthread_create(&thread, NULL, serve, &requests[i][0]) != 0)
            return 1;
    }

    const clockid_t clock = is_server ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC;
    const double start = seconds_on(clock), wall_start = seconds_on(CLOCK_MONOTONIC);
    for (long round = 0; round < rounds; ++round) {
        char byte = 1;
        if (write(requests[round % threads][1], &byte, 1) != 1 || read(replies[0], &byte, 1) != 1)
            return 1;
        if (is_server)
            usleep(200);
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    const double switches_a_second =
        (double)(usage.ru_nvcsw + usage.ru_nivcsw) / (seconds_on(CLOCK_MONOTONIC) - wall_start);
    printf("%f %.0f %f\n", seconds_on(clock) - start, switches_a_second,
           seconds_on(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}

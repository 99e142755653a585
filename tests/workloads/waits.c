/* Threads whose waits are known by construction: waits SCENARIO [SECONDS]
 *
 * Each thread ends by printing its name and, in nanoseconds, its life, the time that it spent in its
 * wait_for_* function, and its time on a run queue by /proc's schedstat. */
#include "burn.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct role {
    const char* scenario;
    const char* name;
    void (*act)(void);
};

static double duration = 0.6;
static _Thread_local double waited;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int to_second[2], to_first[2];

#define TIMED(call)                                                                                          \
    do {                                                                                                     \
        const double before = seconds_on(CLOCK_MONOTONIC);                                                   \
        call;                                                                                                \
        waited += seconds_on(CLOCK_MONOTONIC) - before;                                                      \
    } while (0)

static void send_byte(const int* pipe_ends, char byte)
{
    if (write(pipe_ends[1], &byte, 1) != 1)
        abort();
}

static inline __attribute__((always_inline)) char receive_byte(const int* pipe_ends)
{
    char byte = 0;
    if (read(pipe_ends[0], &byte, 1) != 1)
        abort();
    return byte;
}

static KEEP void wait_for_one_second(void)
{
    TIMED(usleep(1000000)); /* the long wait */
}

static KEEP void wait_for_500_milliseconds_singly(void)
{
    for (int i = 0; i < 500; ++i)
        TIMED(usleep(1000));
}

static void hold_lock(void)
{
    for (int i = 0; i < 10; ++i) {
        pthread_mutex_lock(&lock);
        send_byte(to_second, 1);
        usleep(50000);
        pthread_mutex_unlock(&lock);
        receive_byte(to_first);
    }
}

static KEEP void wait_for_lock(void)
{
    TIMED(pthread_mutex_lock(&lock));
    pthread_mutex_unlock(&lock);
}

static void want_lock(void)
{
    for (int i = 0; i < 10; ++i) {
        receive_byte(to_second);
        wait_for_lock();
        send_byte(to_first, 1);
    }
}

static void write_slowly(void)
{
    for (int i = 0; i < 20; ++i) {
        usleep(20000);
        send_byte(to_second, 1);
    }
}

static KEEP void wait_for_pipe(void)
{
    for (int i = 0; i < 20; ++i)
        TIMED(receive_byte(to_second));
}

static KEEP void wait_for_disk(void)
{
    static const char block[65536] = {1};
    const int file = open("synced", O_WRONLY | O_CREAT | O_TRUNC | O_SYNC, 0600);
    for (int i = 0; i < 60; ++i)
        TIMED(if (write(file, block, sizeof block) < 0) abort());
    close(file);
}

static KEEP void share_one_cpu(void)
{
    cpu_set_t first;
    CPU_ZERO(&first);
    CPU_SET(0, &first);
    sched_setaffinity(0, sizeof first, &first);
    BURN(duration);
}

/* Sends a byte and waits for the answer, until the time is up. */
static KEEP void ping(void)
{
    const double end = seconds_on(CLOCK_MONOTONIC) + duration;
    while (seconds_on(CLOCK_MONOTONIC) < end) {
        send_byte(to_second, 1);
        receive_byte(to_first);
    }
    send_byte(to_second, 0);
}

static KEEP void pong(void)
{
    while (receive_byte(to_second))
        send_byte(to_first, 1);
}

static const struct role roles[] = {
    {"sleep", "long", wait_for_one_second},
    {"sleep", "short", wait_for_500_milliseconds_singly},
    {"mutex", "holder", hold_lock},
    {"mutex", "client", want_lock},
    {"pipe", "writer", write_slowly},
    {"pipe", "reader", wait_for_pipe},
    {"disk", "syncer", wait_for_disk},
    {"busy", "left", share_one_cpu},
    {"busy", "right", share_one_cpu},
    {"ping-pong", "ping", ping},
    {"ping-pong", "pong", pong},
};

static unsigned long long time_on_run_queue(void)
{
    char line[100] = "";
    FILE* file = fopen("/proc/thread-self/schedstat", "r");
    if (!file || !fgets(line, sizeof line, file))
        abort();
    fclose(file);
    return strtoull(strchr(line, ' '), NULL, 10);
}

static void* play(void* argument)
{
    const struct role* role = argument;
    const unsigned long long queued_before = time_on_run_queue();
    pthread_setname_np(pthread_self(), role->name);
    const double start = seconds_on(CLOCK_MONOTONIC);
    role->act();
    const double life = seconds_on(CLOCK_MONOTONIC) - start;
    const unsigned long long queued = time_on_run_queue() - queued_before;
    pthread_setname_np(pthread_self(), "ending");
    printf("%s %.0f %.0f %llu\n", role->name, life * 1e9, waited * 1e9, queued);
    return NULL;
}

int main(int argc, char** argv)
{
    pthread_t threads[2];
    int count = 0;
    if (argc < 2 || pipe(to_second) != 0 || pipe(to_first) != 0)
        return 2;
    if (argc > 2)
        duration = strtod(argv[2], NULL);
    for (size_t i = 0; i < sizeof roles / sizeof roles[0]; ++i)
        if (strcmp(roles[i].scenario, argv[1]) == 0)
            pthread_create(&threads[count++], NULL, play, (void*)&roles[i]);
    for (int i = 0; i < count; ++i)
        pthread_join(threads[i], NULL);
    return count == 0 ? 2 : 0;
}

/* short_tasks threads|processes [wait]: 600 ms of work in the main thread, and 600 ms in 1,200 tasks that end
   at once. The two take turns so quickly that steal hits them alike, and at a random pace, so that the
   sampler cannot fall into step. With `wait` it begins when its input ends. */
#include "burn.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static double turn_seconds;

static inline __attribute__((always_inline)) void take_turn(void)
{
    const double end = cpu_seconds() + turn_seconds;
    while (cpu_seconds() < end)
        for (volatile int i = 0; i < 40000; i = i + 1) {
        }
}

KEEP void* short_work(void* unused)
{
    take_turn();
    return unused;
}

KEEP void long_work(void)
{
    take_turn();
}

static void work_in_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, short_work, NULL) == 0)
        pthread_join(thread, NULL);
}

static void work_in_process(void)
{
    if (fork() == 0) {
        short_work(NULL);
        _exit(0);
    }
    wait(NULL);
}

int main(int argc, char** argv)
{
    if (argc > 2)
        (void)getchar();
    for (int round = 0; round < 1200; ++round) {
        turn_seconds = 0.0004 + 0.0002 * drand48();
#ifndef ONLY_SHORT_TASKS
        long_work();
#endif
        if (argc > 1 && *argv[1] == 't')
            work_in_thread();
        else
            work_in_process();
    }
    return 0;
}

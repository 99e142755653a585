/* deadlock [SECONDS]: the threads "left" and "right" each hold one mutex and wait for the other's, in
 * left_wants_right() and right_wants_left(). The main thread joins them in wait_for_both(). It prints "ready"
 * once the deadlock is certain, and SIGALRM ends it after SECONDS, by default 60. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define KEEP __attribute__((noinline, used))

static pthread_mutex_t left_mutex = PTHREAD_MUTEX_INITIALIZER, right_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold_one;
/* A store after a call keeps it from becoming a jump, which would leave no frame. */
static volatile int progress;

KEEP void left_wants_right(void)
{
    pthread_mutex_lock(&right_mutex);
    progress = 1;
}

KEEP void right_wants_left(void)
{
    pthread_mutex_lock(&left_mutex);
    progress = 2;
}

KEEP void* left_thread(void* unused)
{
    prctl(PR_SET_NAME, "left");
    pthread_mutex_lock(&left_mutex);
    pthread_barrier_wait(&both_hold_one);
    left_wants_right();
    return unused;
}

KEEP void* right_thread(void* unused)
{
    prctl(PR_SET_NAME, "right");
    pthread_mutex_lock(&right_mutex);
    pthread_barrier_wait(&both_hold_one);
    right_wants_left();
    return unused;
}

KEEP void wait_for_both(pthread_t left, pthread_t right)
{
    pthread_join(left, NULL);
    pthread_join(right, NULL);
    progress = 3;
}

int main(int argc, char** argv)
{
    alarm(argc > 1 ? (unsigned)atoi(argv[1]) : 60);
    pthread_t left, right;
    pthread_barrier_init(&both_hold_one, NULL, 3);
    pthread_create(&left, NULL, left_thread, NULL);
    pthread_create(&right, NULL, right_thread, NULL);
    pthread_barrier_wait(&both_hold_one);
    puts("ready");
    fflush(stdout);
    wait_for_both(left, right);
    return 0;
}

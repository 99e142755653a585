/* sleepers [IDLERS]: threads that sleep in different ways, until the standard input ends. A thread named N
 * has the stack start > in_N, unless its function says otherwise. The main thread sleeps in read(). It prints
 * "ready" when all threads have their names. IDLERS more threads are named "poll". */
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline, used))

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER, for_condition = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_t first_thread;
static int silent_pipe[2], named_threads;
/* A store after a call keeps it from becoming a jump, which would leave no frame. */
static volatile long result;

KEEP void in_mutex(void)
{
    result = pthread_mutex_lock(&held);
}

KEEP void in_condition(void)
{
    pthread_mutex_lock(&for_condition);
    result = pthread_cond_wait(&condition, &for_condition);
}

KEEP void in_join(void)
{
    result = pthread_join(first_thread, NULL);
}

KEEP void in_read(void)
{
    char byte;
    result = read(silent_pipe[0], &byte, 1);
}

KEEP void in_nanosleep(void)
{
    const struct timespec hour = {3600, 0};
    result = nanosleep(&hour, NULL);
}

KEEP void in_poll(void)
{
    result = poll(NULL, 0, -1);
}

KEEP void in_epoll(void)
{
    struct epoll_event event;
    result = epoll_wait(epoll_create1(0), &event, 1, -1);
}

/* On x86-64 its seventh argument is pushed, so the prologue alone does not give the frame's size. */
KEEP void in_futex(void)
{
    static int word;
    result = syscall(SYS_futex, &word, FUTEX_WAIT, 0, NULL, NULL, 0);
}

/* The stack is start > in_deep > ... > in_deep, of 20 frames and 200 KB. */
KEEP void in_deep(void)
{
    static int depth;
    char buffer[10000];
    if (++depth < 20)
        in_deep();
    result = read(silent_pipe[0], buffer, sizeof buffer);
}

/* The stack is start > in_signal > raise > ... > handler. */
KEEP void handler(int number)
{
    result = poll(NULL, 0, -number);
}

KEEP void in_signal(void)
{
    signal(SIGUSR1, handler);
    result = raise(SIGUSR1);
}

/* The next two sleep with a buffer that is full of stale frames: of themselves, called by decoy(). */
static __thread size_t buffer_size = 16;
static __thread int input = -1;

KEEP void in_stale(void)
{
    char buffer[4096];
    result = read(input, buffer, sizeof buffer);
}

KEEP void in_variable(void)
{
    char buffer[buffer_size];
    result = read(input, buffer, sizeof buffer);
}

KEEP void decoy(int depth)
{
    if (depth > 0)
        decoy(depth - 1);
    in_stale();
    in_variable();
    result = depth;
}

struct way {
    const char* name;
    void (*sleep)(void);
};

KEEP void* start(void* chosen)
{
    const struct way* way = chosen;
    prctl(PR_SET_NAME, way->name);
    __atomic_add_fetch(&named_threads, 1, __ATOMIC_SEQ_CST);
    decoy(40);
    buffer_size = 4096;
    input = silent_pipe[0];
    way->sleep();
    return NULL;
}

int main(int argc, char** argv)
{
    static struct way ways[] = {
        {"poll", in_poll}, {"mutex", in_mutex},   {"condition", in_condition}, {"join", in_join},
        {"read", in_read}, {"epoll", in_epoll},   {"nanosleep", in_nanosleep}, {"futex", in_futex},
        {"deep", in_deep}, {"signal", in_signal}, {"variable", in_variable},   {"stale", in_stale}};
    const int way_count = sizeof ways / sizeof *ways;
    const int thread_count = way_count + (argc > 1 ? atoi(argv[1]) : 0);
    if (pipe(silent_pipe) != 0)
        return 1;
    pthread_mutex_lock(&held);
    for (int i = 0; i < thread_count; ++i) {
        pthread_t thread;
        if (pthread_create(i == 0 ? &first_thread : &thread, NULL, start, &ways[i < way_count ? i : 0]) != 0)
            return 1;
    }
    while (__atomic_load_n(&named_threads, __ATOMIC_SEQ_CST) < thread_count)
        usleep(1000);
    puts("ready");
    fflush(stdout);
    char byte;
    return (int)read(STDIN_FILENO, &byte, 1);
}

/* Spends argv[1] seconds in each of several ways in and below the C library. */
#include "burn.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NO_TAIL_CALL __asm__ volatile("")

static double seconds;
static char buffer[1 << 18];

KEEP static void filler(void)
{
    REPEAT_FOR(seconds)
        for (int i = 0; i < 8; ++i)
            memset(buffer, i, sizeof buffer);
}

KEEP static void printer(void)
{
    REPEAT_FOR(seconds)
        for (int i = 0; i < 200; ++i)
            (void)snprintf(buffer, sizeof buffer, "%d %s %g", i, "text", i / 7.0);
}

KEEP static void reader(void)
{
    const int zeros = open("/dev/zero", O_RDONLY);
    REPEAT_FOR(seconds)
        for (int i = 0; i < 8; ++i)
            if (read(zeros, buffer, sizeof buffer) < 0)
                abort();
}

KEEP static int compare(const void* left, const void* right)
{
    for (volatile int spin = 0; spin < 200; spin = spin + 1) {
    }
    return *(const int*)left - *(const int*)right;
}

KEEP static void sorter(void)
{
    enum { count = 50 };
    int numbers[count];
    REPEAT_FOR(seconds) {
        for (int i = 0; i < count; ++i)
            numbers[i] = i * 37 % count;
        qsort(numbers, count, sizeof numbers[0], compare);
    }
}

KEEP static void handler(int number)
{
    (void)number;
    BURN(seconds);
}

KEEP static void raiser(void)
{
    (void)signal(SIGUSR1, handler);
    (void)raise(SIGUSR1);
    NO_TAIL_CALL;
}

KEEP static void* in_thread(void* unused)
{
    filler();
    NO_TAIL_CALL;
    return unused;
}

KEEP static void at_exit(void)
{
    BURN(seconds);
}

/* The kernel's copy of a stack ends at the first page that was never touched. */
KEEP static void touch_stack(void)
{
    volatile char room[1 << 15];
    for (size_t i = 0; i < sizeof room; i += 512)
        room[i] = 0;
}

int main(int argc, char** argv)
{
    pthread_t thread;
    seconds = argc > 1 ? strtod(argv[1], NULL) : 0.1;
    touch_stack();
    filler();
    printer();
    reader();
    sorter();
    raiser();
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    return atexit(at_exit);
}

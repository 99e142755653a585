/* chain SECONDS: known call chains, through libc, a signal handler, a thread, deep and wide frames, and
 * noreturn. */
#include "burn.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

static double seconds;
static volatile int sink; /* a store after each call keeps it from becoming a jump */

KEEP int compare(const void* a, const void* b)
{
    for (int i = 0; i < 10; ++i)
        sink = i;
    return *(const int*)a - *(const int*)b;
}

KEEP void sorter(void)
{
    enum { count = SPINS_IN_A_LAP / 200 }; /* so that sorting them takes about a lap */
    static int numbers[count];
    REPEAT_FOR(seconds) {
        for (int i = 0; i < count; ++i)
            numbers[i] = i * 7919 % 2003;
        qsort(numbers, count, sizeof *numbers, compare);
    }
    sink = 0;
}

KEEP void leaf(void)
{
    BURN(seconds / 3);
}

KEEP void handler(int number)
{
    leaf();
    sink = number;
}

KEEP void raiser(void)
{
    raise(SIGUSR1);
    sink = 0;
}

KEEP void descend(int depth)
{
    if (depth == 0)
        leaf();
    else
        descend(depth - 1);
    sink = depth;
}

KEEP void realigned(int size)
{
    volatile char aligned[64] __attribute__((aligned(64)));
    volatile char wide[size];
    for (int i = 0; i < size; i += 256) /* the kernel copies a stack only as far as its pages exist */
        aligned[0] = wide[i] = 1;
    leaf();
    sink = aligned[0] + wide[0];
}

KEEP void* in_thread(void* argument)
{
    leaf();
    sink = 0;
    return argument;
}

KEEP __attribute__((noreturn)) void never_returns(void)
{
    leaf();
    exit(0);
}

KEEP void ends_in_call(void)
{
    sink = 0;
    never_returns();
}

int main(int argc, char** argv)
{
    seconds = strtod(argv[1], NULL);
    const int is_large = argc > 2;
    signal(SIGUSR1, handler);
    sorter();
    raiser();
    descend(is_large ? 500 : 5);
    realigned(is_large ? 30000 : 300);
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    ends_in_call();
}

/* calls N: calls counted() N times in each of four threads, a child process and itself. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static long times;

__attribute__((noinline)) void counted(void)
{
    __asm__ volatile("nop");
}

static void* work(void* argument)
{
    for (long i = 0; i < times; ++i)
        counted();
    return argument;
}

int main(int argc, char** argv)
{
    times = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    pthread_t threads[4];
    for (int i = 0; i < 4; ++i)
        if (pthread_create(&threads[i], NULL, work, NULL) != 0)
            return 1;
    for (int i = 0; i < 4; ++i)
        pthread_join(threads[i], NULL);
    const pid_t child = fork();
    work(NULL);
    return child < 0 || (child > 0 && wait(NULL) != child);
}

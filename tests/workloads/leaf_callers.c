/* Chains of calls that end in a system call. It is never run: tests lay its stacks out by hand. */
#include <sys/file.h>
#include <unistd.h>

#define KEEP __attribute__((noinline, used))

/* A store after a call keeps it from becoming a jump, which would leave no frame. */
static volatile long result;

KEEP void calls_syscall(void)
{
    result = syscall(0);
}

KEEP void calls_syscall_twice(void)
{
    result = syscall(1);
    result = syscall(2);
}

KEEP void calls_flock(void)
{
    result = flock(0, LOCK_EX);
}

KEEP void calls_read(void)
{
    char buffer[256];
    result = read(0, buffer, sizeof buffer);
}

/* Its buffer has room for the stale frames of decoy(). */
KEEP void has_buffer(void)
{
    char buffer[256];
    result = syscall(3, buffer);
}

KEEP void decoy(void)
{
    calls_syscall();
    result = 0;
}

KEEP void outermost(void)
{
    calls_syscall();
    calls_syscall_twice();
    calls_flock();
    calls_read();
    decoy();
    has_buffer();
    result = 0;
}

int main(void)
{
    outermost();
    return 0;
}

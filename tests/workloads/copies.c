/* copies SECONDS: spends that long below each via_ function, in one of libc's assembly routines, with sizes
 * and alignments that take all of its paths. */
#include "burn.h"

#include <stdlib.h>
#include <string.h>

static char source[2048], target[2048];
static volatile long sink; /* a store after each call keeps it from becoming a jump */

KEEP void via_memcpy(size_t shift, size_t size)
{
    sink = (long)memcpy(target + shift / 4, source + shift % 4, size);
}

KEEP void via_memmove(size_t shift, size_t size)
{
    sink = (long)memmove(target + 4 + shift, target, size);
}

KEEP void via_memset(size_t shift, size_t size)
{
    sink = (long)memset(target + shift, 1, size);
}

KEEP void via_strcmp(size_t shift, size_t size)
{
    sink = strcmp(source + size, source + size + shift);
}

KEEP void repeat(void (*work)(size_t, size_t), double seconds)
{
    const size_t stride = 3; /* under QEMU a round is then short, but longer than the stopwatch takes */
    size_t round = 0;
    REPEAT_FOR(seconds)
        for (size_t i = round++ % stride; i < 2000; i += stride)
            work(i % 16, i % 3 == 0 ? i % 61 : i);
    sink = 0;
}

int main(int argc, char** argv)
{
    const double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
    memset(source, 'a', sizeof source - 1);
    repeat(via_memcpy, seconds);
    repeat(via_memmove, seconds);
    repeat(via_memset, seconds);
    repeat(via_strcmp, seconds);
    return 0;
}

/* Spends time in the vDSO and, on 32-bit ARM, in the vector page. */
#include "burn.h"

int main(void)
{
    struct timespec now;
    REPEAT_FOR(0.3)
        for (int i = 0; i < 5000; ++i)
            clock_gettime(CLOCK_MONOTONIC, &now);
#ifdef __arm__
    int (*const kuser_cmpxchg)(int, int, volatile int*) = (int (*)(int, int, volatile int*))0xffff0fc0;
    volatile int word = 0;
    REPEAT_FOR(0.3)
        for (int i = 0; i < 20000; ++i)
            kuser_cmpxchg(0, 0, &word);
#endif
    return 0;
}

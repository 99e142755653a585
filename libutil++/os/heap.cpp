#include "libutil++/os/heap.h"

#include <cstdlib>

#include <malloc.h>

namespace op {

#ifdef __GLIBC__

void use_small_heap()
{
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
}

void use_fast_heap()
{
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    mallopt(M_TOP_PAD, 1 << 20);
}

void trim_heap()
{
    malloc_trim(0);
}

#else

void use_small_heap() {}
void use_fast_heap() {}
void trim_heap() {}

#endif

} // namespace op

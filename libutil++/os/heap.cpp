#include "libutil++/os/heap.h"

#include <cstdlib>

#include <malloc.h>

namespace op {

#ifdef __GLIBC__

void use_small_heap()
{
    constexpr int smallest_mapped_block = 128 << 10; // setting it also stops glibc from raising it
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, smallest_mapped_block);
}

void use_fast_heap()
{
    constexpr int most_free_bytes_kept = 64 << 20;
    constexpr int growth_step = 1 << 20;
    constexpr int smallest_mapped_block = 8 << 20; // so that a large table that grows leaves no holes
    mallopt(M_MMAP_THRESHOLD, smallest_mapped_block);
    mallopt(M_TRIM_THRESHOLD, most_free_bytes_kept);
    mallopt(M_TOP_PAD, growth_step);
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

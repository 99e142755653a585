#pragma once

namespace op {

/// Starts to load a line of memory.
inline void prefetch(const void* address)
{
    __builtin_prefetch(address);
    asm volatile(
        ""); // GCC 12 takes a function that only prefetches for one without effect, and drops its calls
}

} // namespace op

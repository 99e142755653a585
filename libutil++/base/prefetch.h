#pragma once

namespace op {

/// Starts to load the cache line at `address`, without waiting for it.
inline void prefetch(const void* address)
{
    __builtin_prefetch(address);
    // GCC 12 decides that a function which only prefetches has no effect, and drops the calls to it.
    asm volatile("");
}

} // namespace op

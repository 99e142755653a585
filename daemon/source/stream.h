#pragma once

#include "daemon/source/sampler.h"

#include <sys/mman.h>

namespace op {

/// In place of an event's number: the stream of mappings and tasks.
constexpr u32 side_band = UINT32_MAX;

/// One event on one CPU, for all of its tasks.
struct sampler::stream {
    u32 event = 0;
    int cpu = 0;
    std::vector<unique_fd> fds; ///< the first owns the ring
    std::span<char> memory;
    std::optional<ring> records;
    u64 lost_announced = 0, lost_taken = 0;
    u64 wanted_taken = 0, counted_taken = 0; ///< see counter_time

    // For the side band.
    std::optional<u64> full_since; ///< the time of the last record that fitted, if the ring filled up
    u64 lost_before_gap = 0;

    stream() = default;
    stream(const stream&) = delete;
    stream& operator=(const stream&) = delete;
    ~stream()
    {
        if (!memory.empty())
            munmap(memory.data(), memory.size());
    }
};

} // namespace op

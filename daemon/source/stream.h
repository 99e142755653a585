#pragma once

#include "daemon/source/sampler.h"

#include <sys/mman.h>
#include <unistd.h>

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
    u64 full_until = 0; ///< the time of the last record that fitted, if the ring filled up
    u64 lost_announced = 0, lost_taken = 0;

    stream() = default;
    stream(const stream&) = delete;
    stream& operator=(const stream&) = delete;
    ~stream()
    {
        if (!memory.empty())
            munmap(memory.data(), memory.size());
    }

    struct reading {
        u64 count = 0, enabled = 0, running = 0, lost = 0;
    };
    reading read_totals() const
    {
        reading sum;
        for (const unique_fd& fd : fds) {
            reading one; // a kernel without PERF_FORMAT_LOST leaves the last field alone
            if (read(fd.get(), &one, sizeof one) > 0)
                sum = {sum.count + one.count, sum.enabled + one.enabled, sum.running + one.running,
                       sum.lost + one.lost};
        }
        return sum;
    }
};

} // namespace op

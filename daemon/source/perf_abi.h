#pragma once

#include "libutil++/base/address.h"

#include <cerrno>
#include <ctime>

#include <linux/perf_event.h>

/// Additions to <linux/perf_event.h>. Some stand in for enumerators that older kernel headers lack, which the
/// preprocessor cannot test for. Whether the running kernel has them shows when an event is opened.
namespace op {

/// PERF_FORMAT_LOST, of Linux 6.0.
constexpr u64 read_format_lost = 1U << 4;
/// PERF_SAMPLE_BRANCH_COUNTERS, of Linux 6.8.
constexpr u64 branch_sample_counters = 1U << 19;

/// The read_format that perf_kernel::read() needs.
constexpr u64 read_format_times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

/// Records are made of 64-bit words, also on a 32-bit machine.
constexpr u32 record_word_bytes = 8;

/// The bytes that a record spends on a mask of fields or registers, where each set bit stands for one word.
inline u64 bytes_for_mask(u64 mask)
{
    // The masks have few bits, and std::popcount is a library call on CPUs without such an instruction.
    u64 bytes = 0;
    for (; mask != 0; mask &= mask - 1) // clears the lowest set bit
        bytes += record_word_bytes;
    return bytes;
}

} // namespace op

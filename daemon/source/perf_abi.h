#pragma once

#include "libutil++/base/address.h"

#include <cerrno>
#include <ctime>

#include <linux/perf_event.h>

/// Additions to <linux/perf_event.h>. Some stand in for enumerators that older kernel headers lack, which the
/// preprocessor cannot test for. Whether the running kernel has them shows when an event is opened.
namespace op {

// These are PERF_RECORD_*, from Linux 5.1 on.
constexpr u32 record_ksymbol = 17;
constexpr u32 record_cgroup = 19;
constexpr u32 record_text_poke = 20;
constexpr u32 record_aux_output_hw_id = 21;
// PERF_RECORD_KSYMBOL_TYPE_BPF and PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER.
constexpr u16 ksymbol_type_bpf = 1;
constexpr u16 ksymbol_unregister = 1U << 0;
// PERF_RECORD_MISC_*.
constexpr u16 misc_fork_exec = 1U << 13;
constexpr u16 misc_mmap_build_id = 1U << 14;
// PERF_SAMPLE_*, from Linux 5.5 on.
constexpr u64 sample_aux = 1U << 20;
constexpr u64 sample_cgroup = 1U << 21;
constexpr u64 sample_data_page_size = 1U << 22;
constexpr u64 sample_code_page_size = 1U << 23;
constexpr u64 sample_weight_struct = 1U << 24;
/// PERF_SAMPLE_BRANCH_HW_INDEX.
constexpr u64 branch_sample_hw_index = 1U << 17;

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

#pragma once

#include "daemon/source/perf_abi.h"

/// The numbers of perf.data that the kernel's headers lack.
namespace op::perf_format {

enum record_type : u32 {
    deferred_call_chain = 22, ///< the kernel's, since Linux 6.19
    attr = 64,                ///< perf's own start here
    event_type = 65,
    tracing_data = 66,
    build_id = 67,
    finished_round = 68,
    id_index = 69,
    trace_info = 70,
    trace = 71,
    trace_error = 72,
    thread_map = 73,
    cpu_map = 74,
    stat_config = 75,
    event_update = 78,
    time_conversion = 79,
    feature = 80,
    compressed = 81,
    finished_init = 82,
    compressed_padded = 83,
    bpf_metadata = 84,
};

/// In a call chain, it stands for the user's part, and is followed by the cookie of the record that has that.
constexpr u64 context_user_deferred = static_cast<u64>(-640);
/// On LOST_SAMPLES: the samples were not lost, but left out by a BPF --filter.
constexpr u16 misc_filtered_by_bpf = 1 << 15;
/// perf record --off-cpu gives its totals times from here on, so that they sort last.
constexpr u64 first_false_time = UINT64_MAX << 32;

} // namespace op::perf_format

#pragma once

#include "daemon/source/records.h"

/// The numbers of the perf.data format that the kernel's headers lack. The format is described in
/// tools/perf/Documentation/perf.data-file-format.txt of the kernel's source.
namespace op::perf_format {

enum record_type : u32 {
    deferred_call_chain = 22, ///< PERF_RECORD_CALLCHAIN_DEFERRED, of Linux 6.19
    last_of_kernel = deferred_call_chain,

    attr = 64,
    event_type = 65,
    tracing_data = 66,
    build_id = 67,
    finished_round = 68,
    id_index = 69,
    auxtrace_info = 70,
    auxtrace = 71,
    auxtrace_error = 72,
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
    first_of_tool = attr,
    last_of_tool = bpf_metadata,
};

/// The optional sections of the header, which perf calls features.
enum class feature_id : u64 {
    build_ids = 2,
    host = 3,
    kernel_release = 4,
    architecture = 6,
    cpu_count = 7,
    cpu_name = 8,
    command_line = 11,
    event_names = 12,
    auxtrace = 18,
    stat = 19,
    directory_format = 24,
    clock_data = 29,
};

/// PERF_CONTEXT_USER_DEFERRED. In a call chain it stands for the user's frames, and is followed by the cookie
/// of the deferred_call_chain record that has them.
constexpr u64 context_user_deferred = static_cast<u64>(-640);
/// A flag of LOST_SAMPLES: the samples were not lost, but left out by a BPF --filter.
constexpr u16 misc_filtered_by_bpf = 1 << 15;
/// perf record --off-cpu gives its totals made-up times from here on, so that they sort last.
constexpr u64 first_false_time = UINT64_MAX << 32;
/// The mapping of the kernel proper has this name, followed by that of a symbol.
constexpr std::string_view kernel_mapping_name = "[kernel.kallsyms]";

/// Whether the record has a type that the perf tool defines. Such a record has neither an event nor a time.
inline bool is_tool_record(const record& candidate)
{
    return candidate.type >= first_of_tool;
}

inline bool is_mapping(const record& candidate)
{
    return candidate.type == PERF_RECORD_MMAP || candidate.type == PERF_RECORD_MMAP2;
}

/// A mapping of a process: not of the kernel, a module or a virtual machine. Old perf states no CPU mode.
inline bool is_user_mapping(const record& candidate)
{
    const u16 mode = candidate.cpu_mode();
    return is_mapping(candidate) &&
           (mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN);
}

/// A whole record: a header, and then `body`.
inline std::string make_record(u32 type, u16 misc, std::string_view body)
{
    const auto size = static_cast<u16>(sizeof(perf_event_header) + body.size());
    return byte_writer().put(type).put(misc).put(size).raw(body).data;
}

} // namespace op::perf_format

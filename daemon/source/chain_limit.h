#pragma once

#include "daemon/source/perf_abi.h"
#include "daemon/system/system_view.h"

#include <algorithm>

namespace op {

/// The most frames that the kernel puts in a sample's call chain. The sysctl cannot change while any event
/// takes call chains. It is taken to have its default where it cannot be read: before Linux 4.6, and for an
/// imported recording.
inline u64 longest_call_chain(const system_view& system)
{
    constexpr u64 kernel_default = 127;
    return parse_number(system.text("/proc/sys/kernel/perf_event_max_stack")).value_or(kernel_default);
}

/// The largest sample_stack_user that is safe in a sample with fields after its stack copy, such as the
/// cgroup. The kernel shortens a copy until the record's size fits in 16 bits, but overlooks those fields.
inline u32 largest_copy_before_fields(const system_view& system)
{
    constexpr u64 largest_record_bytes = 65528;
    constexpr u64 other_fields_bytes = 512;
    constexpr u64 most_kernel_frames = 2048; // what a kernel stack can hold, however high the sysctl is
    const u64 chain_bytes = record_word_bytes * std::min(longest_call_chain(system), most_kernel_frames);
    return static_cast<u32>(largest_record_bytes - other_fields_bytes - chain_bytes);
}

} // namespace op

#pragma once

#include "daemon/system/system_view.h"

#include <algorithm>

namespace op {

/// The most frames that the kernel puts in a call chain. The sysctl cannot change while an event takes
/// chains. Before Linux 4.6 there is none, and a recording's is not known.
inline u64 longest_call_chain(const system_view& system)
{
    constexpr u64 kernels_default = 127;
    return parse_number(system.text("/proc/sys/kernel/perf_event_max_stack")).value_or(kernels_default);
}

/// The kernel shortens a stack copy until the record's length fits 16 bits, but overlooks the fields that
/// follow the copy. Where there are any, no copy may be larger than this.
inline u32 largest_copy_before_fields(const system_view& system)
{
    constexpr u64 longest_record = 65528, other_fields = 512, deepest_kernel_stack = 2048;
    const u64 chain = 8 * std::min(longest_call_chain(system), deepest_kernel_stack);
    return static_cast<u32>(longest_record - other_fields - chain);
}

} // namespace op

#pragma once

#include "daemon/source/perf_abi.h"

namespace op {

/// The one-bit fields of perf_event_attr that the headers of Linux 4.19 lack, by their place among its flags.
enum class attr_flag : u8 { ksymbol = 29, cgroup = 32 };

bool has_attr_flag(const perf_event_attr& attr, attr_flag flag);
void set_attr_flag(perf_event_attr& attr, attr_flag flag, bool is_on);

} // namespace op

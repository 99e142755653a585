#pragma once

#include "daemon/system/system_view.h"

namespace op {

/// Why the kernel would not set a kprobe on that function, with the nearest names if it has none such. It
/// reads /proc/kallsyms, which is slow.
std::string explain_refused_kernel_probe(const system_view& system, const std::string& function);

} // namespace op

#pragma once

#include "daemon/track/kernel_space.h"
#include "daemon/unwind/rule.h"

namespace op {

/// Corrects what the kernel's own walk gets wrong near the sampled function. `chain` is the sampled address
/// and then the return addresses, and `link` is the link register, or 0. False if the walk stopped before the
/// point at which the kernel was entered.
bool correct_kernel_chain(cpu_type cpu, u64 link, kernel_space& kernel, std::vector<u64>& chain);

/// An address in the instruction at which a frame waits, from its entry in a chain and its callee's.
runtime_address place_of_kernel_caller(cpu_type cpu, u64 entry, u64 callee, const kernel_space& kernel);

} // namespace op

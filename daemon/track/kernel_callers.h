#pragma once

#include "daemon/track/kernel_space.h"
#include "libutil++/arch/architecture.h"

/// The kernel walks its own stack for each sample, and gives a call chain: the sampled address, and then the
/// return addresses, innermost first. These functions turn a chain into the places of its frames.
namespace op {

/// Corrects what the kernel's walk gets wrong near the sampled function. `link` is the sample's link
/// register, or 0. False if the walk stopped before the point at which the kernel was entered.
bool correct_kernel_chain(const architecture& cpu, u64 link, kernel_space& kernel, std::vector<u64>& chain);

/// For a sample whose address is a return address, and whose other registers are the callee's. An ARM kernel
/// walks from those registers, so the chain is right only from where it reaches that address again.
void drop_false_start_of_chain(const architecture& cpu, std::vector<u64>& chain);

/// An address inside the instruction at which a frame waits, from its `entry` in a chain and the entry before
/// it, which is its callee's.
runtime_address place_of_kernel_caller(const architecture& cpu, u64 entry, u64 callee,
                                       const kernel_space& kernel);

} // namespace op

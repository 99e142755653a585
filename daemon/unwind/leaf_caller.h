#pragma once

#include "daemon/unwind/call_tracer.h"
#include "daemon/unwind/expression.h"

#include <set>

/// A function that makes no calls keeps its return address in the link register, which /proc does not show.
/// But its caller has saved its own return address on the stack. The call that ends there leads to the
/// caller's code, and in that code is the call of the leaf.
namespace op {

/// The values that the link register may have while a leaf is at `pc`. Some may come from stale words.
std::set<u64> possible_link_registers(call_tracer& calls, const registers& leaf, const stack_memory& stack);

/// Whether the calls in the code agree with a stack. `resumed` has the address at which each frame goes on,
/// from the leaf's caller outwards, without Thumb bits. That caller must have been called directly, and
/// each direct call must lead to the function of the frame that it made.
bool agrees_with_calls(call_tracer& calls, const architecture& cpu, std::span<const u64> resumed);

} // namespace op

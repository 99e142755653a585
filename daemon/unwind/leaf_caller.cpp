#include "daemon/unwind/leaf_caller.h"

namespace op {
namespace {

enum class call_evidence : u8 { refutes, none, confirms };

/// Whether the call that returns to `outer` leads to the function that has a call which returns to `inner`.
call_evidence evidence_of_call(call_tracer& calls, const architecture& cpu, u64 outer, u64 inner)
{
    call_evidence best = call_evidence::refutes;
    bool is_direct = false;
    for (u64 thumb_bit = 0; thumb_bit <= u64{cpu.has_thumb_bit}; ++thumb_bit) {
        const std::optional<u64> entry = calls.callee_before(outer | thumb_bit);
        if (!entry)
            continue;
        is_direct = true;
        const call_tracer::function_body& body = calls.body_of(*entry);
        const auto is_inner = [&](const call_tracer::call& one) {
            return cpu.without_thumb_bit(one.return_address) == inner;
        };
        if (std::ranges::any_of(body.calls, is_inner))
            return call_evidence::confirms;
        if (!body.is_complete)
            best = call_evidence::none;
    }
    return is_direct ? best : call_evidence::none;
}

} // namespace

std::set<u64> possible_link_registers(call_tracer& calls, const registers& leaf, const stack_memory& stack)
{
    constexpr u64 largest_callers_frame = 4096;
    std::set<u64> found;
    for (u64 offset = 0; offset < largest_callers_frame; offset += stack.word_size) {
        const std::optional<u64> word = stack.word_at(stack.start + offset);
        const std::optional<u64> entry =
            word ? calls.callee_before(*word & leaf.return_address_mask()) : std::nullopt;
        if (!entry)
            continue;
        // Code that was not followed could hold another call of the leaf.
        const call_tracer::function_body& body = calls.body_of(*entry);
        if (!body.is_complete)
            continue;
        for (const call_tracer::call& one : body.calls)
            if (one.target && calls.reaches_directly(*one.target, leaf.pc))
                found.insert(one.return_address);
    }
    return found;
}

bool agrees_with_calls(call_tracer& calls, const architecture& cpu, std::span<const u64> resumed)
{
    for (size_t i = 1; i < resumed.size(); ++i) {
        const call_evidence least = i == 1 ? call_evidence::confirms : call_evidence::none;
        if (evidence_of_call(calls, cpu, resumed[i], resumed[i - 1]) < least)
            return false;
    }
    return resumed.size() > 1;
}

} // namespace op

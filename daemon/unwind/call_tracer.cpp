#include "daemon/unwind/call_tracer.h"

#include <set>

namespace op {

struct call_tracer::walk {
    function_body body;
    std::set<u64> visited;
};

std::optional<u64> call_tracer::callee_before(u64 return_address) const
{
    constexpr u8 size_of_direct_call = 4;
    const u64 start = return_address - size_of_direct_call;
    const std::optional<frame_instruction> previous = rules_.decode_flow(start, text_.read);
    if (!previous || previous->what != frame_instruction::kind::call)
        return std::nullopt;
    return start + static_cast<u64>(previous->value);
}

/// Where the PLT stub at `target` leads, or else `target` itself.
u64 call_tracer::behind_stub(u64 target)
{
    constexpr size_t longest_stub = 24;
    const u64 start = rules_.cpu.without_thumb_bit(target);
    const std::string code = text_.read(link_address(start), longest_stub);
    const std::vector<plt_stub> stubs = rules_.cpu.decode_plt({.code = code, .address = start});
    if (stubs.empty() || stubs.front().start != start || !stubs.front().got_slot)
        return target;
    const auto [slot, is_new] = found_.pointers.try_emplace(*stubs.front().got_slot);
    if (is_new)
        slot->second = text_.read_pointer(slot->first);
    return slot->second.value_or(target);
}

call_tracer::walk call_tracer::follow(u64 entry, size_t most_instructions, bool passes_calls)
{
    walk done;
    std::vector<u64> waiting{behind_stub(entry)};
    while (!waiting.empty()) {
        const u64 here = waiting.back();
        waiting.pop_back();
        if (!done.visited.insert(here).second)
            continue;
        ++found_.decoded_instructions;
        const bool is_within_limits = done.visited.size() <= most_instructions && !is_exhausted();
        const std::optional<frame_instruction> instruction =
            is_within_limits ? rules_.decode_flow(here, text_.read) : std::nullopt;
        if (!instruction) {
            done.body.is_complete = false;
            continue;
        }
        const u64 next = here + instruction->size;
        const u64 target = here + static_cast<u64>(instruction->value);
        switch (instruction->what) {
            using enum frame_instruction::kind;
        case call:
        case indirect_call:
            done.body.calls.push_back(
                {next, instruction->what == call ? std::optional(target) : std::nullopt});
            if (passes_calls)
                waiting.push_back(next);
            break;
        case conditional_jump:
            waiting.insert(waiting.end(), {target, next});
            break;
        case jump:
            waiting.push_back(behind_stub(target));
            break;
        case indirect_jump:
            done.body.is_complete = false;
            break;
        case stop:
            break;
        default:
            waiting.push_back(next);
        }
    }
    return done;
}

const call_tracer::function_body& call_tracer::body_of(u64 entry)
{
    constexpr size_t most_instructions = 2000;
    const auto [known, is_new] = found_.bodies.try_emplace(entry);
    if (is_new)
        known->second = follow(entry, most_instructions, true).body;
    return known->second;
}

bool call_tracer::reaches_directly(u64 entry, u64 instruction)
{
    constexpr size_t most_instructions = 128;
    const auto [known, is_new] = found_.reaches_directly.try_emplace({entry, instruction});
    if (is_new) {
        const auto is_wanted = [&](u64 pointer) {
            return rules_.cpu.without_thumb_bit(pointer) == instruction;
        };
        known->second = std::ranges::any_of(follow(entry, most_instructions, false).visited, is_wanted);
    }
    return known->second;
}

} // namespace op

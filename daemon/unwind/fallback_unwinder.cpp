#include "daemon/unwind/fallback_unwinder.h"

#include "daemon/unwind/architecture_rules.h"
#include "daemon/unwind/careful_walk.h"

namespace op {
namespace {

bool may_get_further(const walk_end& end)
{
    switch (end.reason) {
    case stack_end::too_deep:
    case stack_end::overloaded:
    case stack_end::table_not_read:
    case stack_end::java_without_frame_pointers:
        return false;
    default:
        return !end.is_at_root;
    }
}

/// Many frames by their tables are no accident, so a walk that has run off the copy need not be repeated. But
/// Go's tables do not restore fp, which then still points at the record of an inner frame.
bool can_go_on_from(const frame_state& stopped, const walk_end& end, const stack_memory& memory)
{
    constexpr size_t frames_that_convince = 32;
    const bool has_stale_fp = stopped.fp() + memory.word_size >= memory.start && stopped.fp() < stopped.sp();
    return end.reason == stack_end::copy_too_short && end.depth >= frames_that_convince && !has_stale_fp;
}

} // namespace

stack_end unwind_with_fallbacks(const sampled_stack& sample, code_map& code, code_checker& checker,
                                size_t most_frames)
{
    frame_state frame{sample.values};
    const stack_copy stack{{frame.sp(), sample.copy, sample.values.cpu->word_size}, sample.copy_is_full};
    const walk_end end = follow_rules(frame, stack, code, most_frames);
    if (!may_get_further(end)) [[likely]]
        return end.reason;
    const architecture_rules* rules = rules_for(*sample.values.cpu);
    if (!rules || !rules->dialect)
        return end.reason;

    const frame_state sampled{sample.values};
    // The rule of the code after clone() is the parent's, and leads a new thread astray at once.
    constexpr size_t frames_until_astray = 2;
    if (end.depth <= frames_until_astray && sample.values.value[rules->dialect->result] == 0) {
        checker.keep_frames(0);
        const code_map::visit first{sampled.address(), true, false, false, runtime_address(sampled.sp())};
        if (code.enter(first) && checker.second_opinion().starts_thread(sample.values))
            return stack_end::whole;
    }

    const user_chain chain(sample.chain, sample.chain_is_cut, sampled, stack.memory);
    const bool goes_on = can_go_on_from(frame, end, stack.memory);
    const size_t kept = goes_on ? end.depth : 0;
    checker.keep_frames(kept);
    return walk_carefully({stack, chain, code, checker}, goes_on ? frame : sampled, most_frames - kept);
}

} // namespace op

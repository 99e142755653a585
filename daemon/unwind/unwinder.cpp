#include "daemon/unwind/unwinder.h"

#include "libutil++/base/prefetch.h"

namespace op {
namespace {

/// Another CPU wrote the stack copy, so without this the walk would wait for one cache line after another.
class stack_prefetcher {
public:
    explicit stack_prefetcher(const stack_memory& memory) : memory_(memory) {}

    void fetch_ahead_of(u64 sp)
    {
        constexpr u64 line_size = 64, distance = 2048;
        const u64 size = memory_.bytes.size();
        const u64 reached = std::min(sp - memory_.start, size);
        const u64 end = std::min(reached + distance, size);
        for (fetched_ = std::max(fetched_, reached); fetched_ < end; fetched_ += line_size)
            prefetch(memory_.bytes.data() + fetched_);
    }

private:
    const stack_memory& memory_;
    u64 fetched_ = 0; ///< the offset in the copy up to which lines have been asked for
};

stack_end end_at_refused_frame(const code_map::visit& frame, size_t depth)
{
    if (frame.must_be_outermost)
        return stack_end::no_unwind_data;
    return depth == 0 ? stack_end::no_user_stack : stack_end::bad_frame;
}

/// If a weak guess leads nowhere, the cause is the missing unwind data, whatever the symptom.
stack_end end_at_failed_step(const unwind_rule& rule, stack_end symptom)
{
    return rule.only_below_outermost ? stack_end::no_unwind_data : symptom;
}

} // namespace

stack_end end_at_rule_without_step(const unwind_rule& rule)
{
    switch (rule.what) {
    case unwind_rule::kind::outermost:
        return stack_end::whole;
    case unwind_rule::kind::withheld:
        return stack_end::overloaded;
    case unwind_rule::kind::not_ready:
        return stack_end::table_not_read;
    case unwind_rule::kind::refused:
        return stack_end::table_too_large;
    case unwind_rule::kind::java_without_record:
        return stack_end::java_without_frame_pointers;
    case unwind_rule::kind::switched_stack:
        return rule.may_be_outermost ? stack_end::whole : stack_end::no_unwind_data;
    default:
        return stack_end::no_unwind_data;
    }
}

bool marks_end_of_stack(const unwind_rule& rule, const frame_state& caller)
{
    return caller.values.pc == 0 && (!rule.guessed || (rule.from_code && caller.fp() == 0));
}

walk_end follow_rules(frame_state& frame, const stack_copy& stack, code_map& code, size_t most_frames)
{
    stack_prefetcher prefetcher(stack.memory);
    code_map::visit visit{.interrupted = true, .must_follow_call = false};
    for (size_t depth = 0; depth < most_frames; ++depth) {
        prefetcher.fetch_ahead_of(frame.sp());
        visit.address = frame.address();
        visit.interrupted = frame.interrupted;
        visit.stack_pointer = runtime_address(frame.sp_is_known ? frame.sp() : 0);
        const unwind_rule* rule = code.enter(visit);
        if (!rule)
            return {end_at_refused_frame(visit, depth), depth};
        if (rule->what != unwind_rule::kind::step)
            return {end_at_rule_without_step(*rule), depth, rule->what == unwind_rule::kind::outermost};
        if (rule->starts_thread(frame.values)) [[unlikely]]
            return {stack_end::whole, depth, true};

        const step_outcome outcome = step_to_caller(*rule, stack.memory, frame);
        if (outcome != step_outcome::moved) {
            const stack_end symptom =
                outcome == step_outcome::inward ? stack_end::bad_frame : stack.end_outside();
            return {end_at_failed_step(*rule, symptom), depth};
        }
        if (marks_end_of_stack(*rule, frame))
            return {stack_end::whole, depth, rule->from_code};
        visit.must_follow_call = rule->guessed;
        visit.must_be_outermost = rule->only_below_outermost;
    }
    return {stack_end::too_deep, most_frames};
}

stack_end unwind(registers state, std::string_view stack, bool copy_is_full, code_map& code,
                 size_t most_frames)
{
    frame_state frame{state};
    const stack_copy copy{{frame.sp(), stack, state.cpu->word_size}, copy_is_full};
    return follow_rules(frame, copy, code, most_frames).reason;
}

} // namespace op

#include "daemon/unwind/careful_walk.h"

#include "daemon/unwind/record_follower.h"

namespace op {
namespace {

bool is_sound(return_site site)
{
    return site == return_site::after_call || site == return_site::planted || site == return_site::unchecked;
}

class careful_walker {
public:
    careful_walker(const walk_sources& sources, const frame_state& first, size_t most_frames)
        : from_(sources), cpu_(*first.values.cpu), records_(sources.stack.memory, sources.chain),
          frame_(first), room_(most_frames)
    {
    }

    stack_end run()
    {
        for (bool is_first = true; room_ > 0; is_first = false) {
            const unwind_rule* rule = enter(frame_);
            if (!rule)
                return is_first ? stack_end::no_user_stack : stack_end::bad_frame;
            if (const std::optional<stack_end> end = leave_frame(*rule))
                return *end;
        }
        return stack_end::too_deep;
    }

private:
    /// Where a rule leads.
    struct trial {
        std::optional<frame_state> caller;
        return_site site = return_site::implausible;
        bool is_end_mark = false;
        stack_end symptom = stack_end::bad_frame; ///< if it is not accepted
    };

    const unwind_rule* enter(const frame_state& frame, bool follows_no_call = false)
    {
        --room_;
        const runtime_address address(follows_no_call ? frame.values.pc : frame.address().value);
        return from_.code.enter({.address = address,
                                 .interrupted = frame.interrupted || follows_no_call,
                                 .must_follow_call = false,
                                 .stack_pointer = runtime_address(frame.sp_is_known ? frame.sp() : 0)});
    }

    static bool ends_walk(const unwind_rule& rule)
    {
        using enum unwind_rule::kind;
        return rule.what == outermost || rule.what == withheld || rule.what == not_ready ||
               rule.what == java_without_record;
    }

    trial try_rule(const unwind_rule& rule)
    {
        if (records_.has_left_copy())
            return {.symptom = reason_to_leave_copy_};
        if (rule.what == unwind_rule::kind::switched_stack)
            return {.symptom = stack_end::bad_frame};
        if (rule.what != unwind_rule::kind::step)
            return {.symptom = end_at_rule_without_step(rule)};
        frame_state caller = frame_;
        const step_outcome outcome = step_to_caller(rule, from_.stack.memory, caller);
        if (outcome != step_outcome::moved)
            return {.symptom =
                        outcome == step_outcome::inward ? stack_end::bad_frame : from_.stack.end_outside()};
        const return_site site =
            caller.interrupted ? return_site::unchecked : from_.checker.site_after(caller.address());
        return {caller, site, marks_end_of_stack(rule, caller),
                rule.from_code ? stack_end::no_unwind_data : stack_end::bad_frame};
    }

    /// Each of these moves `frame_` to its caller, or gives the reason why the stack ends.
    std::optional<stack_end> leave_frame(const unwind_rule& found)
    {
        if (ends_walk(found))
            return end_at_rule_without_step(found);
        first_ = found;
        trial by_first = try_rule(first_);
        if (is_sound(by_first.site) || by_first.site == return_site::not_ready)
            return accept(first_, by_first);
        // Beyond the copy, most rules tell all that is needed.
        const bool is_out_of_reach = !by_first.caller && by_first.symptom == stack_end::copy_too_short;
        if (is_out_of_reach && shows_frame_record(first_, cpu_) && move_by_record(by_first.symptom, false))
            return std::nullopt;

        second_ = from_.checker.second_opinion();
        if (ends_walk(second_))
            return end_at_rule_without_step(second_);
        trial by_second = try_rule(second_);
        if (is_sound(by_second.site) || by_second.site == return_site::not_ready)
            return accept(second_, by_second);

        // A table's zero is believed unless the code has the return address elsewhere.
        const bool code_finds_zero = by_second.caller && by_second.caller->values.pc == 0;
        const bool code_has_no_say = second_.what == unwind_rule::kind::unknown;
        if (by_first.caller ? by_first.is_end_mark && (code_finds_zero || code_has_no_say)
                            : by_second.is_end_mark)
            return stack_end::whole;
        // If table and code agree on the slot, that is the return address, and fp could only mislead.
        const bool is_slot_certain = by_first.caller && by_second.caller && !first_.guessed &&
                                     by_first.caller->sp() == by_second.caller->sp();
        if (is_slot_certain)
            return by_first.site == return_site::function_start ? end_in_planted(*by_first.caller)
                                                                : by_first.symptom;
        return leave_without_rule(by_first.symptom);
    }

    std::optional<stack_end> accept(const unwind_rule& rule, trial& made)
    {
        if (made.site == return_site::not_ready)
            return stack_end::table_not_read;
        if (made.site == return_site::planted)
            return end_in_planted(*made.caller);
        records_.note_step(rule, frame_, *made.caller);
        frame_ = *made.caller;
        return std::nullopt;
    }

    stack_end end_in_planted(const frame_state& root)
    {
        if (room_ == 0)
            return stack_end::too_deep;
        enter(root, true);
        return stack_end::whole;
    }

    /// A function without a record leaves fp to a caller, whose own caller is then the next that can be
    /// found.
    bool has_callers_record() const
    {
        if (second_.what == unwind_rule::kind::switched_stack)
            return true;
        const bool uses_fp = restores_fp(first_, cpu_) || restores_fp(second_, cpu_);
        const bool is_signal_return = first_.signal_frame || second_.signal_frame;
        return (!uses_fp || is_signal_return) && !second_.may_be_outermost &&
               records_.may_be_on_same_stack(frame_);
    }

    std::optional<stack_end> leave_without_rule(stack_end symptom)
    {
        const bool has_own_record = shows_frame_record(first_, cpu_) || shows_frame_record(second_, cpu_);
        const bool has_record = has_own_record || has_callers_record();
        if (has_record && move_by_record(symptom, !has_own_record))
            return std::nullopt;
        if (lacks_file_)
            return stack_end::table_not_read;
        if (has_record && records_.is_at_limit())
            return stack_end::kernel_walk_limit;
        return second_.may_be_outermost ? stack_end::whole : symptom;
    }

    /// False if the next record has no sound return address.
    bool move_by_record(stack_end symptom, bool skips_callers)
    {
        const std::optional<frame_state> caller = records_.peek(frame_);
        const return_site site =
            caller ? from_.checker.site_after(caller->address()) : return_site::implausible;
        lacks_file_ = site == return_site::not_ready;
        if (!caller || !is_sound(site))
            return false;
        records_.pass(frame_);
        reason_to_leave_copy_ = symptom;
        if (skips_callers && room_ > 0) {
            --room_;
            from_.checker.add_gap();
        }
        frame_ = *caller;
        return true;
    }

    const walk_sources& from_;
    const architecture& cpu_;
    record_follower records_;
    frame_state frame_;
    size_t room_;                ///< for more frames
    unwind_rule first_, second_; ///< the frame's rule, and the second opinion
    stack_end reason_to_leave_copy_ = stack_end::bad_frame;
    bool lacks_file_ = false; ///< the last record's return address could not be checked
};

} // namespace

stack_end walk_carefully(const walk_sources& sources, const frame_state& first, size_t most_frames)
{
    return careful_walker(sources, first, most_frames).run();
}

} // namespace op

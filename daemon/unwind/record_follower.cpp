#include "daemon/unwind/record_follower.h"

#include "daemon/unwind/architecture_rules.h"

#include <algorithm>

namespace op {

bool restores_fp(const unwind_rule& rule, const architecture& cpu)
{
    return std::ranges::find(rule.saved, cpu.registers.fp, &register_rule::reg) != rule.saved.end();
}

bool shows_frame_record(const unwind_rule& rule, const architecture& cpu)
{
    const u8 fp = cpu.registers.fp;
    const auto saved = std::ranges::find(rule.saved, fp, &register_rule::reg);
    if (rule.has_frame_record || saved == rule.saved.end() || rule.signal_frame)
        return rule.has_frame_record;
    // A function that realigns its stack has expressions, and a record with a copy of its return address.
    if (rule.cfa_is_expression)
        return saved->how == register_rule::kind::at_expression;
    const bool is_saved_at_fp = static_cast<u64>(rule.offset) + static_cast<u64>(saved->offset) == 0;
    return rule.base == fp && saved->how == register_rule::kind::at_offset && is_saved_at_fp;
}

void record_follower::note_step(const unwind_rule& rule, const frame_state& callee, frame_state& caller)
{
    const architecture& cpu = *callee.values.cpu;
    if (restores_fp(rule, cpu)) {
        record_.reset();
        return;
    }
    if (record_) {
        if (chain_.return_address(*record_) == caller.values.pc)
            ++*record_;
        return;
    }
    // A caller's fp cannot point into its callee's frame. Go may put a record one word below sp.
    const bool is_callees_record = callee.fp() + cpu.word_size - callee.sp() < caller.sp() - callee.sp();
    if (!is_callees_record)
        return;
    if (const std::optional<u64> saved_fp = memory_.word_at(callee.fp()))
        caller.values.value[cpu.registers.fp] = *saved_fp;
    else if (const std::optional<size_t> record = chain_.record_at(callee.fp()))
        record_ = *record + 1;
}

bool record_follower::is_in_copy(const frame_state& frame) const
{
    return !record_ && memory_.has_word_at(frame.fp()) && memory_.has_word_at(frame.fp() + memory_.word_size);
}

std::optional<size_t> record_follower::number_in_chain(const frame_state& frame) const
{
    return record_ ? record_ : chain_.record_at(frame.fp());
}

std::optional<frame_state> record_follower::peek(const frame_state& frame) const
{
    frame_state caller = frame;
    if (is_in_copy(frame)) {
        const step_outcome outcome = step_to_caller(frame_pointer_rule(*frame.values.cpu), memory_, caller);
        return outcome == step_outcome::moved ? std::optional(caller) : std::nullopt;
    }
    const std::optional<size_t> record = number_in_chain(frame);
    const std::optional<u64> return_address = record ? chain_.return_address(*record) : std::nullopt;
    if (!return_address)
        return std::nullopt;
    caller.values.pc = *return_address;
    caller.interrupted = false;
    caller.sp_is_known = false;
    return caller;
}

void record_follower::pass(const frame_state& frame)
{
    if (is_in_copy(frame))
        return;
    record_ = number_in_chain(frame).value_or(0) + 1;
    has_left_copy_ = true;
}

bool record_follower::may_be_on_same_stack(const frame_state& frame) const
{
    constexpr u64 largest_frames = 64 << 20;
    return record_ || frame.fp() - frame.sp() < largest_frames;
}

} // namespace op

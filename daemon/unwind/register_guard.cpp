#include "daemon/unwind/register_guard.h"

#include "daemon/unwind/expression.h"
#include "libutil++/arch/encoding.h"

namespace op {
namespace {

bool is_subset(register_set part, register_set whole)
{
    return (part & ~whole) == 0;
}

register_set needed_for_cfa(const unwind_rule& rule)
{
    return rule.cfa_is_expression ? registers_read_by(rule.programs[0]) : only_register(rule.base);
}

/// The callee's registers, apart from the CFA's, from which the caller's value of one is worked out.
register_set needed_to_restore(const register_rule& saved, const unwind_rule& rule, u8 sp)
{
    const auto operand = static_cast<size_t>(saved.offset);
    switch (saved.how) {
        using enum register_rule::kind;
    case at_offset: {
        // The unwinder takes a slot below sp for one that was popped, and keeps the register's value.
        const bool is_below_sp =
            !rule.cfa_is_expression && rule.base == sp &&
            static_cast<i64>(static_cast<u64>(rule.offset) + static_cast<u64>(saved.offset)) < 0;
        return is_below_sp ? only_register(saved.reg) : 0;
    }
    case is_offset:
        return 0;
    case in_register:
        return only_register(operand);
    default: // the unwinder also keeps the value if an expression is not understood
        return rule.programs[operand].empty() ? only_register(saved.reg)
                                              : registers_read_by(rule.programs[operand]);
    }
}

} // namespace

const unwind_rule* register_guard::enter(const visit& frame)
{
    const unwind_rule* found = code_.enter(frame);
    if (!found)
        return nullptr;
    resumed_.push_back(frame.interrupted ? frame.address.value : frame.address.value + 1);
    if (found->what != unwind_rule::kind::step)
        return found;
    rule_ = *found;
    if (!is_subset(needed_for_cfa(rule_), known_) && !count_from_sp())
        return give_up();
    known_ = known_in_caller();
    lacks_return_address_ = !has_bit(known_, rule_.return_column);
    return lacks_return_address_ ? give_up() : &rule_;
}

stack_end register_guard::judge(stack_end end)
{
    const bool has_gone_astray = end == stack_end::bad_frame || end == stack_end::no_user_stack;
    if (frames_up_to_change_ && has_gone_astray) {
        code_.keep_frames(*frames_up_to_change_);
        return stack_end::unknown_registers;
    }
    return has_given_up_ ? stack_end::unknown_registers : end;
}

const unwind_rule* register_guard::give_up()
{
    has_given_up_ = true;
    rule_ = {};
    return &rule_;
}

/// Turns CFA = fp + offset into CFA = sp + distance + offset.
bool register_guard::count_from_sp()
{
    const bool counts_from_fp = !rule_.cfa_is_expression && rule_.base == cpu_.registers.fp;
    const std::optional<u64> distance = counts_from_fp ? code_.distance_to_fp() : std::nullopt;
    if (!distance)
        return false;
    rule_.base = cpu_.registers.sp;
    rule_.offset = static_cast<i64>(static_cast<u64>(rule_.offset) + *distance);
    rule_.guessed = true;
    if (!frames_up_to_change_)
        frames_up_to_change_ = resumed_.size();
    return true;
}

register_set register_guard::known_in_caller() const
{
    register_set known = known_;
    for (const register_rule& saved : rule_.saved) {
        if (is_subset(needed_to_restore(saved, rule_, cpu_.registers.sp), known_))
            known |= only_register(saved.reg);
        else
            known &= ~only_register(saved.reg);
    }
    return known;
}

} // namespace op

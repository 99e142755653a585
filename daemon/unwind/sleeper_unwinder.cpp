#include "daemon/unwind/sleeper_unwinder.h"

#include "daemon/unwind/architecture_rules.h"
#include "daemon/unwind/expression.h"
#include "libutil++/arch/encoding.h"

namespace op {
namespace {

/// A bit for each column.
using register_set = u64;

constexpr register_set only_register(u64 reg)
{
    return register_set{1} << reg;
}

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
    default: // so it does if an expression is not understood
        return rule.programs[operand].empty() ? only_register(saved.reg)
                                              : registers_read_by(rule.programs[operand]);
    }
}

/// Stands between the unwinder and the code, and hands on only the rules for which enough is known.
class register_guard final : public code_map {
public:
    register_guard(const architecture& cpu, register_set known, sleeper_code_map& code)
        : cpu_(cpu), known_(known), code_(code)
    {
    }

    const unwind_rule* enter(const visit& frame) override
    {
        const unwind_rule* found = code_.enter(frame);
        if (!found || found->what != unwind_rule::kind::step)
            return found;
        ++frames_;
        rule_ = *found;
        if (!is_subset(needed_for_cfa(rule_), known_) && !count_from_sp())
            return give_up();
        known_ = known_in_caller();
        return has_bit(known_, rule_.return_column) ? &rule_ : give_up();
    }

    sleeper_walk judge(stack_end end) const
    {
        const bool has_gone_astray = end == stack_end::bad_frame || end == stack_end::no_user_stack;
        if (frames_up_to_recovery_ && has_gone_astray)
            return {stack_end::unknown_registers, frames_up_to_recovery_};
        return {has_given_up_ ? stack_end::unknown_registers : end};
    }

private:
    const unwind_rule* give_up()
    {
        has_given_up_ = true;
        rule_ = {};
        return &rule_;
    }

    /// Turns CFA = fp + offset into CFA = sp + distance + offset.
    bool count_from_sp()
    {
        const bool counts_from_fp =
            needed_for_cfa(rule_) == only_register(cpu_.registers.fp) && !rule_.cfa_is_expression;
        const std::optional<u64> distance = counts_from_fp ? code_.distance_to_fp() : std::nullopt;
        if (!distance)
            return false;
        rule_.base = cpu_.registers.sp;
        rule_.offset = static_cast<i64>(static_cast<u64>(rule_.offset) + *distance);
        rule_.guessed = true;
        if (!frames_up_to_recovery_)
            frames_up_to_recovery_ = frames_;
        return true;
    }

    register_set known_in_caller() const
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

    const architecture& cpu_;
    register_set known_;
    sleeper_code_map& code_;
    unwind_rule rule_;
    size_t frames_ = 0;
    std::optional<size_t> frames_up_to_recovery_; ///< with the first whose rule was changed
    bool has_given_up_ = false;
};

} // namespace

sleeper_walk unwind_sleeper(const architecture& cpu, const task_syscall& call, std::string_view stack,
                            bool copy_is_full, sleeper_code_map& code, size_t most_frames)
{
    registers state{&cpu, call.pc};
    state.value[cpu.registers.sp] = call.sp;
    register_set known = only_register(cpu.registers.sp);

    const architecture_rules* rules = rules_for(cpu);
    const std::span<const u8> holders = rules ? rules->system_call_arguments : std::span<const u8>();
    for (size_t i = 0; i < std::min(holders.size(), call.arguments.size()); ++i) {
        state.value[holders[i]] = call.arguments[i];
        known |= only_register(holders[i]);
    }

    register_guard guard(cpu, known, code);
    return guard.judge(unwind(state, stack, copy_is_full, guard, most_frames));
}

} // namespace op

#include "daemon/unwind/arm_frame_model.h"

#include "libutil++/arch/table.h"

namespace op {
namespace {

/// Each waiting path has a copy of the model. One with more slots than this has lost track, and gives no
/// rule.
constexpr size_t most_pushed_slots = 48;

} // namespace

arm_frame_model::arm_frame_model(bool lr_is_live)
{
    for (u8 reg = 0; reg < arm::register_count; ++reg)
        registers_[reg] = {origin::kind::in_register, reg};
    if (!lr_is_live)
        lose_lr();
}

void arm_frame_model::lose_lr()
{
    registers_[arm::lr] = {origin::kind::lost};
}

bool arm_frame_model::is_lr_lost() const
{
    return registers_[arm::lr].where == origin::kind::lost;
}

arm_frame_model::origin arm_frame_model::origin_of_slot(i64 slot) const
{
    const auto written = pushed_.find(slot);
    return written != pushed_.end() ? written->second : origin{origin::kind::on_stack, slot};
}

/// The highest register gets the highest address.
void arm_frame_model::push(u64 mask)
{
    for (int reg = arm::pc; reg >= 0; --reg) {
        if (has_bit(mask, reg)) {
            sp_ -= arm::word_size;
            if (pushed_.size() <= most_pushed_slots)
                pushed_[sp_] = registers_[static_cast<size_t>(reg)];
        }
    }
}

void arm_frame_model::pop(u64 mask)
{
    for (u8 reg = 0; reg < arm::register_count; ++reg) {
        if (has_bit(mask, reg)) {
            registers_[reg] = origin_of_slot(sp_);
            sp_ += arm::word_size;
        }
    }
    has_popped_lr_ = has_bit(mask, arm::lr);
}

void arm_frame_model::apply(const arm_instruction& instruction)
{
    using effect = arm_instruction::kind;
    switch (instruction.what) {
    case effect::push:
        push(static_cast<u64>(instruction.value));
        break;
    case effect::pop:
        pop(static_cast<u64>(instruction.value));
        break;
    case effect::adjust_sp:
        sp_ += instruction.value;
        break;
    case effect::set_fp:
        fp_ = sp_ + instruction.value;
        break;
    case effect::load_lr:
        registers_[arm::lr] = origin_of_slot(sp_ + instruction.value);
        break;
    case effect::compute_lr:
        lose_lr();
        break;
    case effect::load_pair:
        registers_[instruction.first] = origin_of_slot(sp_ + instruction.value);
        registers_[instruction.second] = origin_of_slot(sp_ + instruction.value + arm::word_size);
        break;
    default:
        break;
    }
}

std::optional<unwind_rule> arm_frame_model::rule_on_return(u8 return_register) const
{
    const bool has_lost_track = pushed_.size() > most_pushed_slots;
    if (has_lost_track || registers_[return_register].where == origin::kind::lost || sp_ < 0)
        return std::nullopt;
    constexpr u8 first_callee_saved = 4;
    unwind_rule rule = entry_rule(arm_architecture, sp_);
    for (u8 reg = first_callee_saved; reg <= arm::lr; ++reg) {
        // The rule's return column is lr, so that gets the return address, whichever register has it now.
        const origin& value = registers_[reg == arm::lr ? return_register : reg];
        if (value.where == origin::kind::on_stack && reg != arm::sp)
            rule.saved.push_back(saved_at(reg, value.position - sp_));
        else if (value.where == origin::kind::in_register && value.position != reg)
            rule.saved.push_back({reg, register_rule::kind::in_register, value.position});
    }
    return rule;
}

std::optional<unwind_rule> arm_frame_model::rule_in_body(const unwind_rule& body) const
{
    const std::optional<i64> base = body.base == arm::sp ? std::optional(sp_) : fp_;
    if (!base) // it counts from a frame pointer that was set before the walk began, and so held there too
        return body;
    arm_frame_model unwound = *this;
    unwound.sp_ = *base + body.offset;
    for (const register_rule& saved : body.saved)
        unwound.registers_[saved.reg] = origin_of_slot(unwound.sp_ + saved.offset);
    return unwound.rule_on_return(body.return_column);
}

} // namespace op

#include "daemon/unwind/frame_model.h"

#include "libutil++/arch/encoding.h"

#include <algorithm>
#include <utility>

namespace op {
namespace {

using model_value = frame_model::value;
using value_kind = model_value::kind;

model_value moved_by(model_value start, i64 distance)
{
    const bool can_move = start.what == value_kind::sum || start.what == value_kind::constant;
    if (distance == 0)
        return start;
    if (!can_move || !std::in_range<i32>(distance) || !std::in_range<i32>(start.offset + distance))
        return {};
    return {start.what, start.base, static_cast<i32>(start.offset + distance)};
}

/// The bytes that a call pushes.
i64 size_of_pushed_address(const architecture& cpu)
{
    return cpu.registers.has_link_register ? 0 : cpu.word_size;
}

unwind_rule rule_read_from_code(const architecture& cpu, u8 base, i64 offset)
{
    return {.what = unwind_rule::kind::step,
            .base = base,
            .return_column = cpu.registers.return_column,
            .guessed = true,
            .from_code = true,
            .offset = offset};
}

} // namespace

frame_model::frame_model(const architecture& cpu, const code_dialect& dialect)
    : cpu_(&cpu), dialect_(&dialect)
{
    for (u8 reg = 0; reg < cpu.registers.count; ++reg)
        registers_[reg] = original(reg);
}

bool frame_model::is_preserved(u8 reg) const
{
    return has_bit(dialect_->preserved, reg);
}

void frame_model::lose_scratch_registers()
{
    for (u8 reg = 0; reg < cpu_->registers.count; ++reg)
        if (!is_preserved(reg) && reg != cpu_->registers.sp)
            lose(reg);
}

void frame_model::start_after_call()
{
    lose_scratch_registers();
    registers_[dialect_->result] = original(dialect_->result);
}

/// Other registers may have changed in ways that are not followed, so only sp and fp lead to slots.
model_value frame_model::address_in(u8 base, i64 offset) const
{
    const bool is_stack_register = base == cpu_->registers.sp || base == cpu_->registers.fp;
    const value address = moved_by(registers_[base], offset);
    return is_stack_register && address.what == value_kind::sum ? address : value();
}

model_value frame_model::load(value address) const
{
    if (address.what != value_kind::sum)
        return {};
    const auto written = std::ranges::find(written_, address, &slot::address);
    return written != written_.end() ? written->content
                                     : value{value_kind::loaded, address.base, address.offset};
}

/// Of a function's many locals, none matters. Only saved registers and pushed words are kept.
void frame_model::store(value address, u8 reg)
{
    constexpr size_t most_slots = 48;
    const value content = registers_[reg];
    if (address.what != value_kind::sum)
        return;
    if (const auto written = std::ranges::find(written_, address, &slot::address);
        written != written_.end()) {
        written->content = content;
        return;
    }
    // A tail call's target saves again what its caller has just restored.
    const bool is_restored = content.what == value_kind::loaded && written_.size() < most_slots / 2;
    const auto is_for_caller = [&](u8 number) {
        return is_preserved(number) || number == cpu_->registers.return_column;
    };
    const bool saves_register =
        content == original(content.base) ? is_for_caller(content.base) : is_restored && is_for_caller(reg);
    const bool is_at_top = address.base == sp().base && address.offset <= sp().offset;
    if (!saves_register && !is_at_top)
        return;
    if (written_.size() < most_slots)
        written_.push_back({address, content});
    else
        lose(cpu_->registers.sp);
}

model_value frame_model::result_of(const register_move& move) const
{
    const value& base = registers_[move.base];
    const u8 stack_pointer = cpu_->registers.sp;
    switch (move.what) {
        using enum register_move::kind;
    case copy: {
        const bool is_sure = move.base == stack_pointer || is_preserved(move.base);
        return move.reg == stack_pointer && !is_sure ? value() : moved_by(base, move.offset);
    }
    case constant:
        return moved_by({value_kind::constant}, move.offset);
    case add:
        return base.what == value_kind::constant ? moved_by(registers_[move.reg], base.offset * move.offset)
                                                 : value();
    case load:
        return this->load(address_in(move.base, move.offset));
    default:
        return {};
    }
}

void frame_model::apply(const code_step& step)
{
    for (const register_move& move : step.moves()) {
        if (move.what == register_move::kind::store)
            store(address_in(move.base, move.offset), move.reg);
        else if (move.reg != register_move::untracked)
            registers_[move.reg] = result_of(move);
    }
    if (step.is_call())
        lose_scratch_registers();
    else if (step.then == code_step::flow::system_call)
        lose(dialect_->result);
}

std::optional<unwind_rule> frame_model::rule_on_return() const
{
    const dwarf_registers& numbers = cpu_->registers;
    const value cfa = moved_by(sp(), size_of_pushed_address(*cpu_));
    const bool has_sound_base = cfa.base == numbers.sp ? cfa.offset >= 0 : is_preserved(cfa.base);
    if (cfa.what != value_kind::sum || !has_sound_base)
        return std::nullopt;

    unwind_rule rule = rule_read_from_code(*cpu_, cfa.base, cfa.offset);
    for (u8 reg = 0; reg < numbers.count; ++reg) {
        const bool is_return_address = reg == numbers.return_column;
        const value held = is_return_address && !numbers.has_link_register ? load(sp()) : registers_[reg];
        if ((!is_return_address && !is_preserved(reg)) || held == original(reg))
            continue;
        if (held.what == value_kind::loaded && held.base == cfa.base)
            rule.saved.push_back(saved_at(reg, i64{held.offset} - cfa.offset));
        else if (held == original(held.base))
            rule.saved.push_back({reg, register_rule::kind::in_register, held.base});
        else if (is_return_address)
            return std::nullopt;
    }
    return rule;
}

std::optional<i64> frame_model::frame_size() const
{
    const bool is_known = sp().what == value_kind::sum && sp().base == cpu_->registers.sp;
    return is_known ? std::optional(-i64{sp().offset}) : std::nullopt;
}

bool frame_model::has_frame_record() const
{
    const dwarf_registers& numbers = cpu_->registers;
    const value return_address = numbers.has_link_register ? original(numbers.return_column)
                                                           : value{value_kind::loaded, numbers.sp, 0};
    return load(address_in(numbers.fp, 0)) == original(numbers.fp) &&
           load(address_in(numbers.fp, cpu_->word_size)) == return_address;
}

/// `cfa` is a distance from the sp of the start. Nothing if the register was not saved.
std::optional<register_rule> frame_model::place_of_original(u8 reg, i64 cfa) const
{
    const auto saved = std::ranges::find(written_, original(reg), &slot::content);
    if (saved == written_.end() || saved->address.base != cpu_->registers.sp)
        return std::nullopt;
    return saved_at(reg, saved->address.offset - cfa);
}

std::optional<unwind_rule> frame_model::rule_here() const
{
    const dwarf_registers& numbers = cpu_->registers;
    const u8 base = has_frame_record() ? numbers.fp : numbers.sp;
    const value& anchor = registers_[base];
    if (anchor.what != value_kind::sum || anchor.base != numbers.sp || anchor.offset > 0)
        return std::nullopt;

    const i64 cfa = size_of_pushed_address(*cpu_);
    unwind_rule rule = rule_read_from_code(*cpu_, base, cfa - anchor.offset);
    for (u8 reg = 0; reg < numbers.count; ++reg) {
        const bool is_return_address = reg == numbers.return_column;
        if (is_return_address && !numbers.has_link_register) {
            rule.saved.push_back(saved_at(reg, -cfa));
        } else if (registers_[reg] != original(reg) && (is_return_address || is_preserved(reg))) {
            if (const std::optional<register_rule> place = place_of_original(reg, cfa))
                rule.saved.push_back(*place);
            else if (is_return_address)
                return std::nullopt;
        }
    }
    return rule;
}

} // namespace op

#include "daemon/unwind/frame_step.h"

namespace op {
namespace {

/// For a frame whose sp is not known, because it was reached by a frame pointer. Its fp points at its frame
/// record, and its rule says where that lies: fp = CFA + offset, so CFA = fp - offset.
std::optional<u64> cfa_from_frame_record(const unwind_rule& rule, const registers& state)
{
    const u8 fp = state.cpu->registers.fp;
    for (const register_rule& saved : rule.saved)
        if (saved.reg == fp && saved.how == register_rule::kind::at_offset)
            return state.value[fp] - static_cast<u64>(saved.offset);
    return std::nullopt;
}

std::optional<u64> find_cfa(const unwind_rule& rule, const registers& state, bool sp_is_known,
                            const stack_memory& memory)
{
    std::optional<u64> cfa;
    if (!sp_is_known && rule.base == state.cpu->registers.sp)
        cfa = cfa_from_frame_record(rule, state);
    else if (rule.cfa_is_expression)
        cfa = evaluate(rule.programs[0], state, 0, memory);
    else
        cfa = state.value[rule.base] + static_cast<u64>(rule.offset);
    if (cfa && memory.word_size == sizeof(u32))
        *cfa &= UINT32_MAX;
    return cfa;
}

/// The value that a register has in the caller; nothing if the walk cannot go on without it.
std::optional<u64> value_in_caller(const register_rule& saved, const unwind_rule& rule, u64 cfa,
                                   const stack_memory& memory, const registers& state)
{
    using enum register_rule::kind;
    const bool is_return_address = saved.reg == rule.return_column;
    const auto load = [&](u64 slot) -> std::optional<u64> {
        // In an epilogue, CFI still points at slots that have been popped. The register has its value again.
        const bool is_popped = slot < state.value[state.cpu->registers.sp];
        if (is_popped && !is_return_address)
            return state.value[saved.reg];
        return memory.word_at(slot);
    };
    const auto index = static_cast<size_t>(saved.offset);
    if (saved.how == at_offset)
        return load(cfa + static_cast<u64>(saved.offset));
    if (saved.how == is_offset)
        return cfa + static_cast<u64>(saved.offset);
    if (saved.how == in_register)
        return state.value[index];

    std::optional<u64> value = evaluate(rule.programs[index], state, cfa, memory);
    if (value && saved.how == at_expression)
        value = load(*value);
    // An expression that cannot be evaluated ends the walk only if it was to give the return address.
    if (!value && !is_return_address)
        return state.value[saved.reg];
    return value;
}

/// Moves `state` to the caller; false if a value lies outside the copy.
bool restore_registers(const unwind_rule& rule, u64 cfa, const stack_memory& memory, registers& state)
{
    const u8 sp = state.cpu->registers.sp;
    // Rules refer to the callee's values, so all are worked out before any is stored.
    std::array<u64, column_count> values;
    size_t count = 0;
    for (const register_rule& saved : rule.saved) {
        // Nearly every register lies in a live slot, so that case goes without a call.
        const u64 slot = cfa + static_cast<u64>(saved.offset);
        if (saved.how == register_rule::kind::at_offset && slot >= state.value[sp]) [[likely]] {
            if (!memory.has_word_at(slot))
                return false;
            values[count++] = memory.unchecked_word_at(slot);
            continue;
        }
        const std::optional<u64> value = value_in_caller(saved, rule, cfa, memory, state);
        if (!value)
            return false;
        values[count++] = *value;
    }
    state.value[sp] = cfa;
    for (size_t i = 0; i < count; ++i)
        state.value[rule.saved[i].reg] = values[i];
    state.pc = state.value[rule.return_column] & state.return_address_mask();
    return true;
}

/// Callers lie at higher addresses. Only an interrupted frame may be empty, and only a signal may change
/// stacks.
bool leads_outward(const unwind_rule& rule, u64 cfa, u64 sp, bool interrupted)
{
    return cfa > sp || (cfa == sp && interrupted) || rule.signal_frame;
}

} // namespace

step_outcome step_to_caller(const unwind_rule& rule, const stack_memory& memory, frame_state& frame)
{
    const std::optional<u64> cfa = find_cfa(rule, frame.values, frame.sp_is_known, memory);
    if (!cfa)
        return step_outcome::outside_copy;
    if (!leads_outward(rule, *cfa, frame.sp(), frame.interrupted))
        return step_outcome::inward;
    if (!restore_registers(rule, *cfa, memory, frame.values))
        return step_outcome::outside_copy;
    frame.interrupted = rule.signal_frame;
    frame.sp_is_known = !rule.by_frame_pointer || frame.values.cpu->frame_record_gives_sp;
    return step_outcome::moved;
}

} // namespace op

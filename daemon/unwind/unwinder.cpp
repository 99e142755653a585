#include "daemon/unwind/unwinder.h"

#include "daemon/unwind/expression.h"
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
    state.pc = state.value[rule.return_column] & state.cpu->return_address_mask;
    return true;
}

/// Callers lie at higher addresses. Only an interrupted frame may be empty, and only a signal may change
/// stacks.
bool leads_outward(const unwind_rule& rule, u64 cfa, u64 sp, bool interrupted)
{
    return cfa > sp || (cfa == sp && interrupted) || rule.signal_frame;
}

stack_end end_at_refused_frame(const code_map::visit& frame, size_t depth)
{
    if (frame.must_be_outermost)
        return stack_end::no_unwind_data;
    return depth == 0 ? stack_end::no_user_stack : stack_end::bad_frame;
}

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
    default:
        return stack_end::no_unwind_data;
    }
}

/// If a weak guess leads nowhere, the cause is the missing unwind data, whatever the symptom.
stack_end end_at_failed_step(const unwind_rule& rule, stack_end symptom)
{
    return rule.only_below_outermost ? stack_end::no_unwind_data : symptom;
}

} // namespace

stack_end unwind(registers state, std::string_view stack, bool copy_is_full, code_map& code,
                 size_t most_frames)
{
    const architecture& cpu = *state.cpu;
    const stack_memory memory{state.value[cpu.registers.sp], stack, cpu.word_size};
    const stack_end end_outside_copy = copy_is_full ? stack_end::copy_too_short : stack_end::no_user_stack;
    stack_prefetcher prefetcher(memory);
    code_map::visit frame{.interrupted = true, .must_follow_call = false};
    bool sp_is_known = true;
    for (size_t depth = 0; depth < most_frames; ++depth) {
        const u64 sp = state.value[cpu.registers.sp];
        prefetcher.fetch_ahead_of(sp);

        // A return address may lie past the end of a function that ends in a call, so look one byte back.
        const u64 pc = cpu.without_thumb_bit(state.pc);
        frame.address = runtime_address(frame.interrupted ? pc : pc - 1);
        frame.stack_pointer = runtime_address(sp_is_known ? sp : 0);
        const unwind_rule* rule = code.enter(frame);
        if (!rule)
            return end_at_refused_frame(frame, depth);
        if (rule->what != unwind_rule::kind::step)
            return end_at_rule_without_step(*rule);

        const std::optional<u64> cfa = find_cfa(*rule, state, sp_is_known, memory);
        if (!cfa)
            return end_at_failed_step(*rule, end_outside_copy);
        if (!leads_outward(*rule, *cfa, sp, frame.interrupted))
            return end_at_failed_step(*rule, stack_end::bad_frame);
        if (!restore_registers(*rule, *cfa, memory, state))
            return end_at_failed_step(*rule, end_outside_copy);
        if (state.pc == 0 && !rule->guessed) // how some runtimes mark a stack's end
            return stack_end::whole;

        frame.interrupted = rule->signal_frame;
        frame.must_follow_call = rule->guessed;
        frame.must_be_outermost = rule->only_below_outermost;
        sp_is_known = !rule->by_frame_pointer || cpu.frame_record_gives_sp;
    }
    return stack_end::too_deep;
}

} // namespace op

#include "daemon/unwind/unwinder.h"

#include "daemon/unwind/expression.h"
#include "libutil++/base/prefetch.h"

namespace op {
namespace {

/// On AArch64 a frame pointer gives the caller's fp but not its sp. The caller's own rule says where its
/// frame record lies below its cfa, and fp points at that record: cfa = fp - offset.
std::optional<u64> cfa_from_frame_record(const unwind_rule& rule, const registers& state)
{
    const u8 fp = traits_of(state.cpu).fp;
    for (const register_rule& saved : rule.saved)
        if (saved.reg == fp && saved.how == register_rule::kind::at_offset)
            return state.value[fp] - static_cast<u64>(saved.offset);
    return std::nullopt;
}

/// Moves `state` to the caller; false if a value lies outside the copy.
bool restore_registers(const unwind_rule& rule, u64 cfa, const stack_memory& memory, registers& state)
{
    const u8 sp = traits_of(state.cpu).sp;
    std::array<u64, 34> values;
    size_t count = 0;
    for (const register_rule& saved : rule.saved) {
        using enum register_rule::kind;
        const u64 slot = cfa + static_cast<u64>(saved.offset);
        if (const auto word =
                saved.how == at_offset && slot >= state.value[sp] ? memory.word_at(slot) : std::nullopt) {
            values[count++] = *word; // nearly always
            continue;
        }
        std::optional<u64> value =
            saved.how == in_register ? state.value[static_cast<size_t>(saved.offset)]
            : saved.how == at_offset || saved.how == is_offset
                ? slot
                : evaluate(rule.programs[static_cast<size_t>(saved.offset)], state, cfa, memory);
        // In an epilogue the tables still point at slots that have been popped. The register has its value
        // again.
        if (value && (saved.how == at_offset || saved.how == at_expression))
            value = *value < state.value[sp] && saved.reg != rule.return_column ? state.value[saved.reg]
                                                                                : memory.word_at(*value);
        if (!value && (saved.reg == rule.return_column || saved.how == at_offset))
            return false;
        values[count++] = value.value_or(state.value[saved.reg]);
    }
    state.value[sp] = cfa;
    for (size_t i = 0; i < count; ++i)
        state.value[rule.saved[i].reg] = values[i];
    state.pc = state.value[rule.return_column];
    if (state.cpu == cpu_type::arm64)
        state.pc &= (u64{1} << 48) - 1; // pointer authentication
    return true;
}

} // namespace

stack_end unwind(registers state, std::string_view stack, bool copy_is_full, code_map& code,
                 size_t most_frames)
{
    const cpu_traits cpu = traits_of(state.cpu);
    const stack_memory memory{state.value[cpu.sp], stack, cpu.word_size};
    code_map::visit frame{{}, true, false};
    u64 fetched = 0;
    bool sp_is_unsure = false;
    for (size_t depth = 0; depth < most_frames; ++depth) {
        // Another CPU wrote the copy, and the walk would wait for one cache line after another.
        constexpr u64 cache_line = 64, window = 2048;
        const u64 reached = std::min<u64>(state.value[cpu.sp] - memory.start, stack.size());
        for (fetched = std::max(fetched, reached); fetched < std::min<u64>(reached + window, stack.size());
             fetched += cache_line)
            prefetch(stack.data() + fetched);
        // A return address may lie past the end of a function that ends in a call, so look one byte back.
        const u64 pc = state.cpu == cpu_type::arm ? state.pc & ~u64{1} : state.pc;
        frame.address = runtime_address(frame.interrupted ? pc : pc - 1);
        const unwind_rule* rule = code.enter(frame);
        if (!rule && frame.must_be_outermost)
            return stack_end::no_unwind_data;
        if (!rule)
            return depth == 0 ? stack_end::no_user_stack : stack_end::bad_frame;
        if (rule->what != unwind_rule::kind::step)
            return rule->what == unwind_rule::kind::outermost  ? stack_end::whole
                   : rule->what == unwind_rule::kind::withheld ? stack_end::overloaded
                                                               : stack_end::no_unwind_data;

        const u64 sp = state.value[cpu.sp];
        auto cfa = sp_is_unsure && rule->base == cpu.sp ? cfa_from_frame_record(*rule, state)
                   : !rule->cfa_is_expression ? state.value[rule->base] + static_cast<u64>(rule->offset)
                                              : evaluate(rule->programs[0], state, 0, memory);
        if (cfa && cpu.word_size == 4)
            *cfa &= UINT32_MAX;
        // Only an interrupted frame may be empty, and only a signal may change stacks.
        const bool goes_inward =
            cfa && !rule->signal_frame && (*cfa < sp || (*cfa == sp && !frame.interrupted));
        const bool is_restored = cfa && !goes_inward && restore_registers(*rule, *cfa, memory, state);
        if (!is_restored && rule->only_below_outermost)
            return stack_end::no_unwind_data;
        if (goes_inward)
            return stack_end::bad_frame;
        if (!is_restored)
            return copy_is_full ? stack_end::copy_too_short : stack_end::no_user_stack;
        if (state.pc == 0 && !rule->guessed)
            return stack_end::whole;
        frame.interrupted = rule->signal_frame;
        frame.must_follow_call = rule->guessed;
        frame.must_be_outermost = rule->only_below_outermost;
        sp_is_unsure = rule->by_frame_pointer && state.cpu == cpu_type::arm64;
    }
    return stack_end::too_deep;
}

} // namespace op

#include "daemon/unwind/expression.h"

#include <dwarf.h>

namespace op {
namespace {

std::optional<u64> pushed_by(const operation& o, const registers& state, u64 cfa)
{
    if (o.code >= DW_OP_lit0 && o.code <= DW_OP_lit31)
        return o.code - DW_OP_lit0;
    if (o.code >= DW_OP_const1u && o.code <= DW_OP_consts)
        return o.first;
    if (o.code == DW_OP_call_frame_cfa)
        return cfa;
    const bool extended = o.code == DW_OP_bregx;
    const u64 reg = extended ? o.first : static_cast<u64>(o.code - DW_OP_breg0);
    if (reg >= 32)
        return std::nullopt;
    // On x86 the return column reads as the pc; PLT entries rely on that.
    const bool is_pc = (state.cpu == cpu_type::x86_64 || state.cpu == cpu_type::x86) &&
                       reg == traits_of(state.cpu).return_column;
    return (is_pc ? state.pc : state.value[static_cast<size_t>(reg)]) + (extended ? o.second : o.first);
}

std::optional<u64> combined_by(u8 code, u64 a, u64 b)
{
    switch (code) {
    case DW_OP_plus:
        return a + b;
    case DW_OP_minus:
        return a - b;
    case DW_OP_mul:
        return a * b;
    case DW_OP_and:
        return a & b;
    case DW_OP_or:
        return a | b;
    case DW_OP_shl:
        return b < 64 ? a << b : 0;
    case DW_OP_shr:
        return b < 64 ? a >> b : 0;
    case DW_OP_ge:
        return static_cast<i64>(a) >= static_cast<i64>(b);
    case DW_OP_lt:
        return static_cast<i64>(a) < static_cast<i64>(b);
    default:
        return std::nullopt;
    }
}

} // namespace

std::optional<u64> evaluate(const expression& program, const registers& state, u64 cfa,
                            const stack_memory& memory)
{
    std::array<u64, 16> stack{};
    size_t size = 0;
    for (const operation& o : program) {
        std::optional<u64> result = pushed_by(o, state, cfa);
        if (!result && size >= 1) {
            const u64 top = stack[--size];
            if (o.code == DW_OP_drop)
                continue;
            result = o.code == DW_OP_deref         ? memory.word_at(top)
                     : o.code == DW_OP_plus_uconst ? top + o.first
                     : size >= 1                   ? combined_by(o.code, stack[--size], top)
                                                   : std::nullopt;
        }
        if (!result || size == stack.size())
            return std::nullopt;
        stack[size++] = *result;
    }
    return size != 0 ? std::optional(stack[size - 1]) : std::nullopt;
}

} // namespace op

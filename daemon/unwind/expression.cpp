#include "daemon/unwind/expression.h"

#include "daemon/unwind/cfi_entry.h"
#include "libutil++/elf/cfi_codes.h"

namespace op {

using namespace cfi_codes;

namespace {

/// register + offset
std::optional<u64> register_plus(u64 reg, u64 offset, const registers& state)
{
    if (reg >= pc_column)
        return std::nullopt;
    // A return column that is no real register reads as the pc. The CFI of x86's PLT relies on that.
    const dwarf_registers& numbers = state.cpu->registers;
    const bool is_pc = !numbers.has_link_register && reg == numbers.return_column;
    return (is_pc ? state.pc : state.value[static_cast<size_t>(reg)]) + offset;
}

/// The result of an operation that takes nothing from the stack; nothing for any other operation.
std::optional<u64> value_pushed_by(const operation& step, const registers& state, u64 cfa)
{
    if (step.code >= DW_OP_lit0 && step.code <= DW_OP_lit31)
        return step.code - DW_OP_lit0;
    if (step.code >= DW_OP_const1u && step.code <= DW_OP_consts)
        return step.first;
    if (step.code >= DW_OP_breg0 && step.code <= DW_OP_breg31)
        return register_plus(step.code - DW_OP_breg0, step.first, state);
    if (step.code == DW_OP_bregx)
        return register_plus(step.first, step.second, state);
    if (step.code == DW_OP_call_frame_cfa)
        return cfa;
    return std::nullopt;
}

std::optional<u64> result_of_binary_operation(u8 code, u64 left, u64 right)
{
    constexpr u64 width = 64;
    switch (code) {
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_shl:
        return right < width ? left << right : 0;
    case DW_OP_shr:
        return right < width ? left >> right : 0;
    case DW_OP_ge:
        return static_cast<i64>(left) >= static_cast<i64>(right);
    case DW_OP_lt:
        return static_cast<i64>(left) < static_cast<i64>(right);
    default:
        return std::nullopt;
    }
}

/// The stack that an expression computes on.
class operand_stack {
public:
    /// False if there is no value, or no room for it.
    bool push(std::optional<u64> value)
    {
        if (!value || size_ == values_.size())
            return false;
        values_[size_++] = *value;
        return true;
    }

    std::optional<u64> pop() { return size_ != 0 ? std::optional(values_[--size_]) : std::nullopt; }

private:
    std::array<u64, 16> values_{};
    size_t size_ = 0;
};

/// Runs an operation that takes its operands from the stack; false if it cannot be run.
bool apply_to_operands(const operation& step, operand_stack& stack, const stack_memory& memory)
{
    const std::optional<u64> top = stack.pop();
    if (!top)
        return false;
    if (step.code == DW_OP_drop)
        return true;
    if (step.code == DW_OP_deref)
        return stack.push(memory.word_at(*top));
    if (step.code == DW_OP_plus_uconst)
        return stack.push(*top + step.first);
    const std::optional<u64> below = stack.pop();
    if (!below)
        return false;
    return stack.push(result_of_binary_operation(step.code, *below, *top));
}

/// The first operand; 0 for an operation that has none. Nothing if evaluate() does not know the operation.
std::optional<u64> take_operand(u8 code, byte_reader& in)
{
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
        return take_signed_varint(in);
    switch (code) {
    case DW_OP_const1u:
        return in.get<u8>();
    case DW_OP_const1s:
        return take_sign_extended<std::int8_t>(in);
    case DW_OP_const2u:
        return in.get<u16>();
    case DW_OP_const2s:
        return take_sign_extended<std::int16_t>(in);
    case DW_OP_const4u:
        return in.get<u32>();
    case DW_OP_const4s:
        return take_sign_extended<i32>(in);
    case DW_OP_const8u:
    case DW_OP_const8s:
        return in.get<u64>();
    case DW_OP_consts:
        return take_signed_varint(in);
    case DW_OP_constu:
    case DW_OP_plus_uconst:
    case DW_OP_bregx:
        return in.varint();
    default:
        const bool is_literal = code >= DW_OP_lit0 && code <= DW_OP_lit31;
        const bool is_binary = result_of_binary_operation(code, 0, 0).has_value();
        if (is_literal || is_binary || code == DW_OP_drop || code == DW_OP_deref)
            return 0;
        return std::nullopt;
    }
}

} // namespace

expression decode_expression(std::string_view bytes)
{
    constexpr size_t most_operations = 32;
    expression program;
    try {
        for (byte_reader in(bytes); !in.done();) {
            const u8 code = in.get<u8>();
            const std::optional<u64> first = take_operand(code, in);
            if (!first || program.size() == most_operations)
                return {};
            program.push_back({code, *first, code == DW_OP_bregx ? take_signed_varint(in) : 0});
        }
    } catch (const error&) {
        return {};
    }
    return program;
}

u64 registers_read_by(const expression& program)
{
    u64 read = 0;
    for (const operation& step : program) {
        if (step.code >= DW_OP_breg0 && step.code <= DW_OP_breg31)
            read |= u64{1} << (step.code - DW_OP_breg0);
        else if (step.code == DW_OP_bregx && step.first < pc_column)
            read |= u64{1} << step.first;
    }
    return read;
}

std::optional<u64> evaluate(const expression& program, const registers& state, u64 cfa,
                            const stack_memory& memory)
{
    operand_stack stack;
    for (const operation& step : program) {
        const std::optional<u64> pushed = value_pushed_by(step, state, cfa);
        const bool has_run = pushed ? stack.push(pushed) : apply_to_operands(step, stack, memory);
        if (!has_run)
            return std::nullopt;
    }
    return stack.pop();
}

} // namespace op

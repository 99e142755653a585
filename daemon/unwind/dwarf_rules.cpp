// How a row of CFI becomes a rule.
#include "daemon/unwind/dwarf_rules.h"

#include "daemon/unwind/cfi_row.h"
#include "daemon/unwind/expression.h"
#include "libutil++/elf/cfi_codes.h"

namespace op {

using namespace cfi_codes;

namespace {

/// Empty, and so without a value, if it cannot be evaluated.
expression expression_at(const frame_description& fde, u64 offset)
{
    byte_reader in(fde.instructions);
    const u64 size = in.skip(offset).varint();
    return decode_expression(in.take(size));
}

/// Sets CFA = base + offset, or else CFA = programs[0]. False if the row has no usable CFA.
bool reduce_cfa(const cfi_row& row, const frame_description& fde, const dwarf_registers& numbers,
                unwind_rule& rule)
{
    if (row.cfa_expression) {
        rule.cfa_is_expression = true;
        rule.programs.push_back(expression_at(fde, *row.cfa_expression));
        return !rule.programs[0].empty();
    }
    rule.base = static_cast<u8>(row.cfa_register);
    rule.offset = static_cast<i64>(row.cfa_offset);
    return row.cfa_register < numbers.count;
}

/// Nothing for a register that keeps its value. An expression is added to `programs`.
std::optional<register_rule> reduce_column(u8 reg, const cfi_row::column& column,
                                           const frame_description& fde, std::vector<expression>& programs)
{
    using from = cfi_row::column::kind;
    using to = register_rule::kind;
    const auto operand = static_cast<i64>(column.operand);
    const auto add_program = [&](to how, expression program) {
        if (!program.empty()) // a register's expression starts with the CFA on its stack
            program.insert(program.begin(), {DW_OP_call_frame_cfa, 0, 0});
        programs.push_back(std::move(program));
        return register_rule{reg, how, static_cast<i64>(programs.size() - 1)};
    };
    switch (column.how) {
    case from::at_offset:
        return register_rule{reg, to::at_offset, operand};
    case from::is_offset:
        return register_rule{reg, to::is_offset, operand};
    case from::in_register:
        if (column.operand >= pc_column) // it is not sampled
            return add_program(to::is_expression, {});
        return register_rule{reg, to::in_register, operand};
    case from::at_expression:
        return add_program(to::at_expression, expression_at(fde, column.operand));
    case from::is_expression:
        return add_program(to::is_expression, expression_at(fde, column.operand));
    default:
        return std::nullopt;
    }
}

std::optional<unwind_rule> reduce_row(const cfi_row& row, const frame_description& fde,
                                      const dwarf_registers& numbers)
{
    if (fde.return_column >= numbers.count)
        return std::nullopt;
    const auto return_column = static_cast<u8>(fde.return_column);
    const cfi_row::column::kind of_return_address = row.columns[return_column].how;
    if (of_return_address == cfi_row::column::kind::undefined)
        return unwind_rule{unwind_rule::kind::outermost};
    if (of_return_address == cfi_row::column::kind::unspecified && !numbers.has_link_register)
        return std::nullopt;

    unwind_rule rule{
        .what = unwind_rule::kind::step, .return_column = return_column, .signal_frame = fde.signal_frame};
    if (!reduce_cfa(row, fde, numbers, rule))
        return std::nullopt;
    constexpr size_t usually_enough = 8;
    rule.saved.reserve(usually_enough);
    const register_rule sp_is_cfa{numbers.sp, register_rule::kind::is_offset, 0}; // every rule implies this
    for (u8 reg = 0; reg < numbers.count; ++reg) {
        const std::optional<register_rule> saved = reduce_column(reg, row.columns[reg], fde, rule.programs);
        if (saved && *saved != sp_is_cfa)
            rule.saved.push_back(*saved);
    }
    return rule;
}

} // namespace

std::optional<unwind_rule> rule_from_fde(const frame_description& fde, link_address address,
                                         const architecture& cpu, row_extent& row)
{
    if (!fde.covers(address))
        return std::nullopt;
    const found_row found = find_cfi_row(fde, address, cpu.registers.sp);
    std::optional<unwind_rule> rule;
    if (found.what == found_row::outcome::found)
        rule = reduce_row(found.row, fde, cpu.registers);
    else if (found.what == found_row::outcome::past_limits)
        rule = unwind_rule{unwind_rule::kind::refused};
    if (rule)
        row = {.before = address - found.start, .from_here = found.end - address};
    return rule;
}

} // namespace op

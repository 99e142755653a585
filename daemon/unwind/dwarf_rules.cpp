// How a row of CFI becomes a rule. libdw describes the CFA and each register by a DWARF expression; the
// common ones are recognised here, so that the unwinder need not interpret them for each frame.
#include "daemon/unwind/dwarf_rules.h"

#include <cstdlib>
#include <span>

#include <dwarf.h>
#include <elfutils/libdw.h>

namespace op {
namespace {

constexpr size_t longest_expression = 32;

using dwarf_operations = std::span<const Dwarf_Op>;
using dwarf_frame = std::unique_ptr<Dwarf_Frame, decltype(&std::free)>;

/// libdw's row for the address; null if there is none.
dwarf_frame frame_at(Dwarf_CFI* cfi, u64 address)
{
    Dwarf_Frame* frame = nullptr;
    if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0)
        return {nullptr, std::free};
    return {frame, std::free};
}

/// One that is too long becomes empty, and so gives no value.
expression to_expression(dwarf_operations operations)
{
    expression program;
    if (operations.size() <= longest_expression)
        for (const Dwarf_Op& step : operations)
            program.push_back({step.atom, step.number, step.number2});
    return program;
}

/// The n of an expression that says CFA + n.
std::optional<i64> offset_from_cfa(dwarf_operations operations)
{
    if (operations.empty() || operations[0].atom != DW_OP_call_frame_cfa)
        return std::nullopt;
    if (operations.size() == 1)
        return 0;
    if (operations.size() == 2 && operations[1].atom == DW_OP_plus_uconst)
        return static_cast<i64>(operations[1].number);
    return std::nullopt;
}

/// `operations` must not be empty. An expression that has no simpler form is added to `programs`.
register_rule reduce_register(u8 reg, dwarf_operations operations, std::vector<expression>& programs)
{
    using enum register_rule::kind;
    // The expression gives the address of the value, unless it ends in DW_OP_stack_value.
    const bool gives_value = operations.back().atom == DW_OP_stack_value;
    if (gives_value)
        operations = operations.first(operations.size() - 1);

    const bool names_register = operations.size() == 1 && operations[0].atom == DW_OP_regx;
    if (names_register && operations[0].number < pc_column)
        return {reg, in_register, static_cast<i64>(operations[0].number)};
    if (const std::optional<i64> offset = offset_from_cfa(operations))
        return {reg, gives_value ? is_offset : at_offset, *offset};
    const auto program_number = static_cast<i64>(programs.size());
    programs.push_back(to_expression(operations));
    return {reg, gives_value ? is_expression : at_expression, program_number};
}

/// Sets CFA = base + offset, or else CFA = programs[0]. False if the row has no usable CFA.
bool reduce_cfa(Dwarf_Frame* frame, const dwarf_registers& numbers, unwind_rule& rule)
{
    Dwarf_Op* operations = nullptr;
    size_t count = 0;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0)
        return false;
    if (count == 0 || count > longest_expression)
        return false;
    const Dwarf_Op& first = operations[0];
    const bool is_register_plus_offset = count == 1 && first.atom == DW_OP_bregx;
    if (is_register_plus_offset && first.number < numbers.count) {
        rule.base = static_cast<u8>(first.number);
        rule.offset = static_cast<i64>(first.number2);
    } else {
        rule.cfa_is_expression = true;
        rule.programs.push_back(to_expression({operations, count}));
    }
    return true;
}

/// Completes a rule that has its CFA and its return column. Nothing if libdw fails.
std::optional<unwind_rule> with_saved_registers(unwind_rule rule, Dwarf_Frame* frame,
                                                const dwarf_registers& numbers)
{
    constexpr size_t usually_enough = 8;
    rule.saved.reserve(usually_enough);
    const register_rule sp_is_cfa{numbers.sp, register_rule::kind::is_offset, 0}; // every rule implies this
    for (u8 reg = 0; reg < numbers.count; ++reg) {
        Dwarf_Op storage[3];
        Dwarf_Op* operations = nullptr;
        size_t count = 0;
        if (dwarf_frame_register(frame, reg, storage, &operations, &count) != 0)
            return std::nullopt;
        // No operations mean "same value" if the pointer is null, and otherwise "undefined".
        const bool is_undefined = count == 0 && operations != nullptr;
        if (is_undefined && reg == rule.return_column)
            return unwind_rule{unwind_rule::kind::outermost};
        if (count == 0)
            continue;
        const register_rule saved = reduce_register(reg, {operations, count}, rule.programs);
        if (saved != sp_is_cfa)
            rule.saved.push_back(saved);
    }
    return rule;
}

bool lies_in_row_that_ends_at(u64 end, Dwarf_CFI* cfi, u64 address)
{
    const dwarf_frame frame = frame_at(cfi, address);
    Dwarf_Addr end_of_its_row = 0;
    if (!frame || dwarf_frame_info(frame.get(), nullptr, &end_of_its_row, nullptr) < 0)
        return false;
    return end_of_its_row == end;
}

/// The earliest address that is known to be in the same row as `address`. libdw's end of a row is reliable,
/// but after DW_CFA_restore_state it claims the start of the remembered row, so that the rows of an epilogue
/// lie in between. The start is therefore checked, and if it is wrong, one past a long epilogue is tried.
u64 proven_row_start(Dwarf_CFI* cfi, u64 claimed_start, u64 address, u64 end)
{
    constexpr u64 long_epilogue = 32;
    for (const u64 start : {claimed_start, claimed_start + long_epilogue})
        if (start < address && lies_in_row_that_ends_at(end, cfi, start))
            return start;
    return address;
}

} // namespace

std::optional<unwind_rule> dwarf_rules::find(link_address address, const architecture& cpu,
                                             row_extent& row) const
{
    const dwarf_frame frame = frame_at(cfi_.get(), address.value);
    if (!frame)
        return std::nullopt;
    unwind_rule begun{unwind_rule::kind::step};
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    const int return_column = dwarf_frame_info(frame.get(), &start, &end, &begun.signal_frame);
    if (return_column < 0 || return_column >= cpu.registers.count)
        return std::nullopt;
    begun.return_column = static_cast<u8>(return_column);
    if (!reduce_cfa(frame.get(), cpu.registers, begun))
        return std::nullopt;

    std::optional<unwind_rule> rule = with_saved_registers(std::move(begun), frame.get(), cpu.registers);
    const bool leads_to_caller = rule && rule->what == unwind_rule::kind::step;
    if (leads_to_caller && end > address.value) {
        row.before = address.value - proven_row_start(cfi_.get(), start, address.value, end);
        row.from_here = end - address.value;
    }
    return rule;
}

} // namespace op

#include "daemon/unwind/go_rules.h"

namespace op {
namespace {

/// The bytes that a frame has taken since its call are `size`. Go keeps no register for the caller.
///     With a link register: CFA = sp + size; pc = *sp, or lr while the size is 0.
///     Without:              CFA = sp + size + 1 word; pc = *(CFA - 1 word).
unwind_rule go_frame_rule(const architecture& cpu, i64 size)
{
    unwind_rule rule = entry_rule(cpu, size);
    rule.guessed = false;
    if (cpu.registers.has_link_register && size != 0)
        rule.saved.push_back(saved_at(rule.return_column, -size));
    return rule;
}

/// The runtime's signal handler makes an interrupted function seem to have called this one. Where there is a
/// link register, it first pushes that, in the least room that keeps sp aligned.
///     CFA = sp + size + room; pc = *sp, or lr while the size is 0; lr = *(CFA - room).
unwind_rule go_preemption_rule(const architecture& cpu, i64 size)
{
    unwind_rule rule = go_frame_rule(cpu, size);
    rule.signal_frame = true;
    if (!cpu.registers.has_link_register)
        return rule;
    const i64 room = cpu.word_size == sizeof(u64) ? 16 : 4;
    const u8 link_register = cpu.registers.return_column;
    const register_rule pc_in_link_register{pc_column, register_rule::kind::in_register, link_register};
    rule.offset += room;
    rule.return_column = pc_column;
    rule.saved = {size == 0 ? pc_in_link_register : saved_at(pc_column, -rule.offset),
                  saved_at(link_register, -room)};
    return rule;
}

/// For tables from before Go 1.17, which have no flags.
bool is_known_to_switch_stacks(std::string_view name)
{
    constexpr std::string_view names[] = {"runtime.systemstack", "runtime.mcall",     "runtime.morestack",
                                          "runtime.asmcgocall",  "runtime.nanotime1", "runtime.walltime1",
                                          "runtime.gogo",        "runtime.clone"};
    return std::ranges::find(names, name) != std::end(names);
}

unwind_rule rule_for_go_function(const go_table& table, const go_function& function, const architecture& cpu,
                                 i64 frame_size)
{
    const std::string name = table.function_name(function.name);
    // The runtime's tracebacks end at its signal handler, but the thread's stack goes on.
    if (name == "runtime.sigtramp")
        return {};
    // Every goroutine returns to runtime.goexit, also where the table has no flags.
    if (function.is_top_frame || name == "runtime.goexit")
        return {unwind_rule::kind::outermost};
    if (function.writes_sp || is_known_to_switch_stacks(name) || frame_size < 0)
        return {};
    return name == "runtime.asyncPreempt" ? go_preemption_rule(cpu, frame_size)
                                          : go_frame_rule(cpu, frame_size);
}

} // namespace

std::optional<unwind_rule> rule_from_go_table(const go_layout& layout, const code_reader& image,
                                              link_address address, const architecture& cpu, row_extent& row)
{
    const go_table table(layout, image);
    const std::optional<go_function> function = table.function_before(address);
    if (!function)
        return std::nullopt;
    const std::optional<go_pc_row> frame_size = table.row_at(*function, function->frame_sizes, address);
    if (!frame_size)
        return std::nullopt;
    row = {.before = address - frame_size->start, .from_here = frame_size->end - address};
    return rule_for_go_function(table, *function, cpu, frame_size->value);
}

} // namespace op

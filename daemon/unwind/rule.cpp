#include "daemon/unwind/rule.h"

namespace op {

unwind_rule entry_rule(const architecture& cpu, i64 pushed)
{
    unwind_rule rule{.what = unwind_rule::kind::step,
                     .base = cpu.registers.sp,
                     .return_column = cpu.registers.return_column,
                     .guessed = true,
                     .offset = pushed};
    if (!cpu.registers.has_link_register) {
        const i64 word = cpu.word_size;
        rule.offset += word;
        rule.saved.push_back(saved_at(rule.return_column, -word));
    }
    return rule;
}

unwind_rule frame_record_rule(const architecture& cpu)
{
    const i64 word = cpu.word_size;
    return {.what = unwind_rule::kind::step,
            .base = cpu.registers.fp,
            .return_column = cpu.registers.return_column,
            .guessed = true,
            .by_frame_pointer = true,
            .offset = 2 * word,
            .saved = {saved_at(cpu.registers.fp, -2 * word), saved_at(cpu.registers.return_column, -word)}};
}

unwind_rule signal_context_rule(const architecture& cpu, i64 first, u8 count)
{
    unwind_rule rule{.what = unwind_rule::kind::step,
                     .base = cpu.registers.sp,
                     .return_column = pc_column,
                     .signal_frame = true};
    for (u8 reg = 0; reg < count; ++reg) {
        const bool is_pc = reg + 1 == count;
        rule.saved.push_back(saved_at(is_pc ? pc_column : reg, first + i64{reg} * cpu.word_size));
    }
    return rule;
}

} // namespace op

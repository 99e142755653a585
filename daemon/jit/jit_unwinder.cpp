#include "daemon/jit/jit_unwinder.h"

#include "daemon/unwind/architecture_rules.h"
#include "daemon/unwind/record_follower.h"

namespace op {

void jit_unwinder::use_dumps(const jit_budget& budget, const jit_files& files,
                             std::vector<jit_file> inherited)
{
    std::erase_if(inherited, [](const jit_file& file) { return !file.is_dump; });
    if (files.dump() || !inherited.empty())
        cfi_ = std::make_unique<jit_cfi_cache>(budget, files, std::move(inherited));
}

void jit_unwinder::count_caller(const unwind_rule& rule, const architecture& cpu)
{
    // With a link register, CFI usually counts from sp although the function has a frame record.
    const bool keeps_fp =
        rule.base == cpu.registers.fp || (cpu.registers.has_link_register && restores_fp(rule, cpu));
    ++(keeps_fp ? callers_with_fp_ : callers_without_fp_);
}

const unwind_rule& jit_unwinder::rule_at(const jit_visit& frame)
{
    const jit_cfi_row* row = cfi_ ? cfi_->find(frame) : nullptr;
    if (row && row->what == jit_cfi_row::kind::described) {
        if (row->rule.what == unwind_rule::kind::step && !frame.interrupted)
            count_caller(row->rule, frame.cpu);
        return row->rule;
    }
    if (const unwind_rule* rule = stubs_.find(frame, omits_frame_pointers()))
        return *rule;
    // Where functions have no frame records, fp would pass over callers unnoticed.
    const bool asks_for_fp = row && row->what == jit_cfi_row::kind::undescribed;
    if ((omits_frame_pointers() || stubs_.finds_only_stubs()) && !asks_for_fp)
        return frame.overloaded ? withheld_rule : not_ready_rule;
    return frame_pointer_rule(frame.cpu);
}

} // namespace op

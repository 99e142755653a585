#pragma once

#include "daemon/jit/jit_stub_rules.h"

namespace op {

/// Chooses the rule for a frame in one process's JIT code: from its jitdump, from the code itself, or else by
/// frame pointer. Only the thread that drains the rings uses it.
class jit_unwinder {
public:
    jit_unwinder(const system_view& system, const jit_budget& budget) : stubs_(system, budget) {}

    /// From now on the dumps among these files count. They replace any earlier ones.
    void use_dumps(const jit_budget& budget, const jit_files& files, std::vector<jit_file> inherited);
    /// The rule is valid until the next call.
    const unwind_rule& rule_at(const jit_visit& frame);

private:
    void count_caller(const unwind_rule& rule, const architecture& cpu);
    bool omits_frame_pointers() const { return callers_without_fp_ > callers_with_fp_; }

    std::unique_ptr<jit_cfi_cache> cfi_; ///< null without a dump
    jit_stub_rules stubs_;
    u64 callers_with_fp_ = 0, callers_without_fp_ = 0;
};

} // namespace op

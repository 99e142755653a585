#pragma once

#include "daemon/jit/jit_cfi_cache.h"

#include <map>

namespace op {

/// Unwind rules that are read from JIT code in the process's memory, for code that runs straight to a return.
/// CPython's trampolines are such: some versions keep no frame pointer, and their unwinding records stay in
/// the writer's buffer, or are never written. The reading is rationed, most tightly where it has been in
/// vain. Only the thread that drains the rings uses it.
class jit_stub_rules {
public:
    jit_stub_rules(system_view system, const jit_budget& budget)
        : system_(std::move(system)), bytes_(budget.unwind_rules)
    {
    }

    /// Null if the code shows no rule, or was not read. Unless `may_save_fp`, also if it may have a frame
    /// record, which is then the safer way out. It is valid until the next call.
    const unwind_rule* find(const jit_visit& frame, bool may_save_fp);
    /// Whether all the callers that were read have no frame record, and there was one.
    bool finds_only_stubs() const { return has_met_stub_ && !has_met_other_caller_; }

private:
    struct entry {
        std::optional<unwind_rule> rule;
        u64 read_at = 0; ///< the time of a sample
    };
    using key = std::pair<u64, bool>; ///< an address, and whether it was interrupted

    void read(const jit_visit& frame, bool may_save_fp);

    system_view system_;
    std::map<key, entry> entries_;
    quota_share bytes_;
    u64 paid_at_ = 0; ///< the time of samples by which the reading so far has been earned
    bool has_met_stub_ = false;
    bool has_met_other_caller_ = false;
};

} // namespace op

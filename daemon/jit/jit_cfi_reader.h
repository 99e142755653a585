#pragma once

#include "daemon/jit/jit_files.h"
#include "daemon/jit/jit_reader.h"
#include "daemon/unwind/rule.h"

namespace op {

/// What a jitdump says about unwinding a stretch of addresses.
struct jit_cfi_row {
    enum class kind : u8 {
        absent,      ///< no function is known there; its record may be in the writer's buffer
        undescribed, ///< a function without unwinding data
        described,   ///< by `rule`
    };
    kind what = kind::absent;
    u64 start = 0, end = 0;
    u64 unsure_until = 0;        ///< earlier samples may be of other code
    u64 expires_at = UINT64_MAX; ///< later samples should ask again
    unwind_rule rule;
};

struct jit_cfi_answer {
    /// Nothing if the call has spent its effort, and must be made again.
    std::optional<jit_cfi_row> row;
    /// The starts and ends of the ranges for which earlier answers no longer hold.
    std::vector<std::pair<u64, u64>> changed;
    /// All answers hold for samples up to this time.
    u64 valid_until = 0;
    /// Set if the whole dump has been read, so that they hold for as long as it has this size.
    std::optional<u64> size_read;
    bool has_met_cfi = false; ///< if not, no address has a rule
};

/// Follows a process's jitdump, and those of its ancestors, for their unwinding data. The jit_namer reads the
/// same files, but lags behind the samples. It belongs inside a file call.
class jit_cfi_reader {
public:
    jit_cfi_reader(const jit_budget& budget, jit_files files, std::vector<jit_file> inherited);

    /// Calls should come in order of time.
    jit_cfi_answer find(u64 address, u64 time, const architecture& cpu);

private:
    std::optional<u64> look_at_files();
    jit_cfi_row gap_around(u64 address) const;
    jit_cfi_row row_at(u64 address, u64 time, const architecture& cpu);

    u64 work_of_a_call_;
    jit_files files_;
    std::vector<jit_file> inherited_; ///< until the first look
    jit_reader reader_;
};

} // namespace op

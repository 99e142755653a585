#pragma once

#include "daemon/jit/jit_cfi_reader.h"
#include "daemon/system/file_call.h"

namespace op {

/// A frame in JIT code that is to be unwound.
struct jit_visit {
    u64 address = 0;          ///< of the interrupted instruction, or of the last byte of the call
    bool interrupted = false; ///< false where the frame is waiting in a call
    u64 time = 0;             ///< of the sample
    bool overloaded = false;  ///< there is no time for a file call
    const architecture& cpu;
    i32 task = 0; ///< through which the process's memory can be read
};

/// Gives the rules of one process's jitdump to the unwinder, which cannot wait long. Rules are cached. A file
/// call is made for a new row, or when the dump has records up to the sample's time that are not read yet.
/// Only the frame that starts a call waits for it, as far as the thread's patience goes. Only the thread that
/// drains the rings uses it.
class jit_cfi_cache {
public:
    jit_cfi_cache(const jit_budget& budget, const jit_files& files, std::vector<jit_file> inherited);

    /// Null if the file has not answered, or the dump has no rules at all. It is valid until the next call.
    const jit_cfi_row* find(const jit_visit& frame);

private:
    bool is_up_to_date(u64 time);
    bool ask(const jit_visit& frame);
    void take_answer();
    void keep(jit_cfi_row row);

    std::shared_ptr<jit_cfi_reader> reader_; ///< a file call has it while `call_` is set; null if one failed
    shared_file dump_;                       ///< null if all is inherited
    file_device device_;
    std::optional<file_call<jit_cfi_answer>> call_;
    bool is_catching_up_ = false; ///< the last call spent its effort
    bool has_met_cfi_ = false;
    std::optional<u64> valid_until_;
    std::optional<u64> size_read_;

    range_map<std::shared_ptr<const jit_cfi_row>> rows_;
    quota_share bytes_; ///< of the rows since it was last emptied
};

} // namespace op

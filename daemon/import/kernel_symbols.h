#pragma once

#include "libutil++/symbols/kallsyms.h"

namespace op {

/// A kallsyms text, and where it shows each module's code.
class kernel_symbols {
public:
    /// `path` may be a pipe. Throws if it is unreadable or malformed.
    explicit kernel_symbols(const std::string& path);

    /// Where the module's code ends, if that starts in the first page of the range; otherwise nothing, since
    /// the text is then of another load. perf's range is as long as all of the module's parts together,
    /// though since Linux 6.4 its data lies apart from its code, and may lie below it.
    std::optional<u64> end_of_code(const std::string& module, u64 start, u64 end) const;

    kallsyms all;

private:
    struct code_range {
        u64 first = UINT64_MAX, last = 0; ///< the starts of its lowest and highest function
    };
    std::map<std::string, code_range, std::less<>> code_;
    std::map<u64, const code_range*> owners_; ///< by the address of each symbol outside the kernel proper
};

} // namespace op

#pragma once

#include "libutil++/symbols/kallsyms.h"

namespace op {

/// A parsed kallsyms file, and where it shows the code of each module.
class kernel_symbols {
public:
    /// `path` may be a pipe. Throws if it is unreadable or malformed.
    explicit kernel_symbols(const std::string& path);

    const kallsyms& all() const { return all_; }

    /// Where a module's code ends, given the range from `start` to `end` that perf recorded for it. That
    /// range is as long as the module's code and data together, but since Linux 6.4 the data lies elsewhere.
    /// Nothing if the code does not begin in the range's first page: this file then shows another load of the
    /// module.
    std::optional<u64> end_of_code(const std::string& module, u64 start, u64 end) const;

private:
    struct module_code {
        u64 first_function = UINT64_MAX;
        u64 last_function = 0;
    };
    void add_module_symbol(const kallsyms_line& line);

    kallsyms all_;
    std::map<std::string, module_code, std::less<>> modules_; ///< by name
    std::map<u64, const module_code*> owners_; ///< by the address of each symbol outside the kernel proper
};

/// The kallsyms files of one import. Each is parsed once, however many recordings need it.
class kallsyms_files {
public:
    /// The result lives as long as this object. Throws as kernel_symbols does.
    const kernel_symbols& read(const std::string& path)
    {
        return by_path_.try_emplace(path, path).first->second;
    }

private:
    std::map<std::string, kernel_symbols> by_path_;
};

} // namespace op

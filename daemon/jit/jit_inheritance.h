#pragma once

#include "daemon/jit/jit_log.h"
#include "daemon/system/file_call.h"

namespace op {

/// What a forked child needs to name the JIT code that it inherited: a look at each ancestor's file.
class jit_inheritance {
public:
    /// The children of one pass share it.
    struct look {
        std::optional<file_call<std::optional<jit_file>>> call;
        std::optional<jit_file> found;
    };

    /// The inheritance of the next generation.
    jit_inheritance extended(std::shared_ptr<look> parents, u64 fork_time) const;
    bool empty() const { return looks_.empty(); }
    /// Whether all looks are done.
    bool is_ready(bool may_wait) const;
    /// Oldest first. Only when it is ready.
    std::vector<jit_file> files() const;

private:
    std::vector<std::pair<std::shared_ptr<look>, u64>> looks_; ///< with the time of each fork
};

} // namespace op

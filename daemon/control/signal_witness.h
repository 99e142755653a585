#pragma once

#include <sys/types.h>

namespace op {

/// Tells a signal that was sent to our whole process group from one that was sent to us alone. The kernel
/// does not say which it was, so an idle child in the group keeps every signal blocked, and we look at what
/// is pending for it.
class signal_witness {
public:
    /// Forks the child. Create it before any thread.
    signal_witness();
    signal_witness(const signal_witness&) = delete;
    signal_witness& operator=(const signal_witness&) = delete;
    ~signal_witness();

    /// Whether the group got this signal since the last call for it.
    bool take(int signal) const;

private:
    pid_t pid_;
};

} // namespace op

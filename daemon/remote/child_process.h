#pragma once

#include "libutil++/os/file.h"

#include <array>

namespace op {

/// A program that runs beside us, with descriptors of our choice.
class child_process {
public:
    struct plan {
        strings command;                    ///< the first word is sought in PATH
        std::array<int, 3> standard_files;  ///< for its input, output and errors
        int signal_at_our_end = 0;          ///< what it gets if we end first
        std::function<void()> prepare = {}; ///< runs in the child
    };
    /// Throws if the program cannot be run.
    explicit child_process(const plan& how);

    pid_t pid() const { return pid_; }
    /// The exit status as a shell gives it; nothing while it runs. Never waits.
    std::optional<int> status();

private:
    pid_t pid_;
    std::optional<int> status_;
};

} // namespace op

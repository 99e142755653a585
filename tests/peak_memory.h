#pragma once

#include "libutil++/base/error.h"

#include <functional>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace op {

/// By how many MB `work` raises the peak of resident memory, up to 255. It runs in a child process, so that
/// earlier tests have no say.
inline int peak_growth_in_mb(const std::function<void()>& work)
{
    const auto peak_in_mb = [] {
        rusage usage{};
        getrusage(RUSAGE_SELF, &usage);
        return usage.ru_maxrss >> 10;
    };
    const pid_t child = fork();
    if (child == 0) {
        const long before = peak_in_mb();
        work();
        _exit(static_cast<int>(std::min(peak_in_mb() - before, 255L)));
    }
    int status = 0;
    if (waitpid(child, &status, 0) != child || !WIFEXITED(status))
        fail("the measured process crashed");
    return WEXITSTATUS(status);
}

} // namespace op

#pragma once

#include "tests/fixtures.h"

#include <gmock/gmock.h>

namespace op {

/// A kernel_space on a hand-laid /proc and /sys.
struct laid_kernel : testing::Test {
    scratch root;
    std::optional<kernel_space> kernel;
    int uevents = 0;

    void start(const std::string& kallsyms_text)
    {
        root.write("proc/kallsyms", kallsyms_text);
        kernel.emplace(system_view(root.path()), settings());
    }

    void list_modules(const std::string& text)
    {
        root.write("proc/modules", text);
        root.overwrite("sys/kernel/uevent_seqnum", std::to_string(++uevents));
    }

    void change_kallsyms(const std::string& text) const { root.overwrite("proc/kallsyms", text); }

    std::string name_at(u64 address)
    {
        return kernel->function_at(runtime_address(address)).value_or(symbol()).name;
    }
};

} // namespace op

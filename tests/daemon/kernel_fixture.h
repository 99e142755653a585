#pragma once

#include "tests/fixtures.h"

#include <fcntl.h>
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
        root.write("sys/kernel/uevent_seqnum", std::to_string(++uevents));
    }

    /// In place, so that descriptors that are open see it.
    void change_kallsyms(const std::string& text) const
    {
        const unique_fd file(open((root.path() + "/proc/kallsyms").c_str(), O_WRONLY | O_CLOEXEC));
        write_all(file.get(), text, "kallsyms");
        ASSERT_EQ(ftruncate(file.get(), static_cast<off_t>(text.size())), 0);
    }

    std::string name_at(u64 address)
    {
        return kernel->function_at(runtime_address(address)).value_or(symbol()).name;
    }
};

} // namespace op

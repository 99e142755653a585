#pragma once

#include "libutil++/os/file.h"
#include "libutil++/symbols/kallsyms.h"

#include <deque>
#include <future>

namespace op {

/// Reads the modules' part of /proc/kallsyms. To reach it the kernel formats all of its own symbols, which
/// takes seconds on a board. So descriptors are wound forward in advance, on threads of their own.
class module_symbol_reader {
public:
    /// `kernel_bytes` is the length of the kernel's own lines.
    module_symbol_reader(std::string path, u64 kernel_bytes);

    /// After this, read() takes only a moment.
    void wait() const { wound_.front().wait(); }
    /// The symbols of the modules that are loaded now, with those of `wanted` if it has any.
    /// Throws if the text is malformed.
    kallsyms read(const std::string& wanted);

private:
    void wind_another();

    std::string path_;
    u64 kernel_bytes_;
    std::deque<std::future<unique_fd>> wound_;
};

} // namespace op

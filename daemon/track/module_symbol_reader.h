#pragma once

#include "libutil++/os/file.h"
#include "libutil++/symbols/kallsyms.h"

#include <deque>
#include <future>

namespace op {

/// Reads the modules' lines of /proc/kallsyms, which come last. To reach them the kernel formats all of its
/// own symbols, even for an lseek(), and that takes seconds on a board. So descriptors are opened and moved
/// there in advance, each by a short-lived thread that shares nothing else. The methods are for one thread.
class module_symbol_reader {
public:
    /// `kernel_bytes` is the length of the kernel's own lines.
    module_symbol_reader(std::string path, u64 kernel_bytes);

    /// After this, read() takes only a moment.
    void wait() const { prepared_.front().wait(); }
    /// The symbols of the modules that are loaded now. If the module of this name is not among them, the
    /// whole file is read to make sure. Throws if the text is malformed.
    kallsyms read(const std::string& module_name);

private:
    void prepare_another_descriptor();

    std::string path_;
    u64 kernel_bytes_;
    std::deque<std::future<unique_fd>> prepared_; ///< never empty; each descriptor serves one read()
};

} // namespace op

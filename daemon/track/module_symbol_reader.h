#pragma once

#include "daemon/system/file_call.h"
#include "daemon/system/system_view.h"
#include "libutil++/proc/modules.h"
#include "libutil++/symbols/kallsyms.h"

#include <deque>
#include <future>

namespace op {

/// One reading of the modules' symbols.
struct module_symbols {
    kallsyms all;
    std::vector<module_entry> listed; ///< /proc/modules, just before
    /// Whether that list was the same afterwards. The kernel finds each line by counting through the modules,
    /// so lines are skipped when a module goes or frees its init code, and a function whose line is missing
    /// would get its neighbour's name.
    bool is_consistent = true;
};

/// Moves a second descriptor of /proc/kallsyms along behind one that is being read, on a thread of its own.
class kallsyms_follower {
public:
    explicit kallsyms_follower(const std::string& path);
    ~kallsyms_follower() { is_complete_ = true; }

    /// Call it when `kernel_bytes` is final. Gives a descriptor at the start of one of the kernel's last
    /// lines.
    unique_fd finish();

    std::atomic<size_t> kernel_bytes = 0; ///< the length of the kernel's own lines that have been read so far

private:
    unique_fd follow(const std::string& path) const;

    std::atomic<bool> is_complete_ = false;
    std::future<unique_fd> result_; ///< last, since its destructor waits for the thread
};

/// Reads the modules' lines of /proc/kallsyms, which come last. To reach them the kernel formats all of its
/// own symbols, even for an lseek(), and that takes seconds on a board. So descriptors are opened and moved
/// there in advance, each by a short-lived thread that shares nothing else. The methods are for one thread.
class module_symbol_reader {
public:
    /// `kernel_bytes` is the length of the kernel's own lines. `prepared` is from a kallsyms_follower.
    /// Without it, this takes most of the time of reading the file.
    module_symbol_reader(system_view system, u64 kernel_bytes, unique_fd prepared = {});

    /// The symbols of the modules that are loaded now. Takes only a moment if a descriptor is ready. If the
    /// module of this name is loaded but not among them, the whole file is read to make sure. The call
    /// throws if the text is malformed.
    file_call<module_symbols> start_reading(const std::string& module_name);

private:
    void prepare_another_descriptor();

    system_view system_;
    u64 kernel_bytes_;
    std::deque<std::shared_future<unique_fd>> prepared_; ///< never empty; each descriptor serves one reading
};

} // namespace op

#pragma once

#include "daemon/jit/jit_source.h"
#include "daemon/track/jvm_watcher.h"
#include "daemon/track/live_image.h"
#include "libutil++/base/range_map.h"

namespace op {

class copied_text;

struct mapping {
    image_pointer image; ///< null for anonymous memory
    u64 bias = 0;        ///< run-time address minus file offset
    /// Set for anonymous memory that may hold a copy of a file's code.
    std::shared_ptr<copied_text> copy;
};

/// A process's executable mappings. Most children run exec right after their fork, so a copy shares the
/// mappings until one side changes them.
class code_mappings {
public:
    const range_map<mapping>& get() const { return *shared_; }
    /// Null if nothing is mapped there.
    const range_map<mapping>::range* find(runtime_address address) const
    {
        const bool is_in_last =
            last_found_ && address.value >= last_found_->start && address.value < last_found_->end;
        if (!is_in_last)
            last_found_ = shared_->find(address.value);
        return last_found_;
    }
    range_map<mapping>& edit()
    {
        last_found_ = nullptr;
        if (shared_.use_count() > 1)
            shared_ = std::make_shared<range_map<mapping>>(*shared_);
        return *shared_;
    }

private:
    static const std::shared_ptr<range_map<mapping>>& none()
    {
        static const auto empty = std::make_shared<range_map<mapping>>();
        return empty;
    }

    std::shared_ptr<range_map<mapping>> shared_ = none();
    /// Most samples lie in the same mapping as the one before, and most callers in their callee's.
    mutable const range_map<mapping>::range* last_found_ = nullptr;
};

/// The anonymous code of one process: the image that its samples are counted in, and the source of its names.
struct jit_code {
    image_pointer image;
    jit_source names;
    jvm_watcher jvm;
};

/// A process as the records so far describe it. Only process_table changes it, on the thread that drains the
/// rings.
struct process {
    i32 pid = 0;
    u64 id = 0;            ///< no other process has it, and an exec gives a new one
    u64 names_version = 0; ///< likewise unique; changes with `app` and with any thread's name
    code_mappings code;
    std::shared_ptr<jit_code> jit; ///< null until it has anonymous code
    std::string app;  ///< the executable's path; empty for a kernel thread, or if it is not known
    std::string name; ///< the main thread's
    std::map<i32, std::string> threads; ///< the names of those that live
    /// The kernel goes on sampling a thread after its EXIT record, so its name is kept for a moment.
    std::map<i32, std::string> ended_threads;

    /// A thread through which /proc still shows the process.
    i32 live_task() const { return threads.empty() ? pid : threads.rbegin()->first; }
    /// Empty if it is not known.
    std::string_view name_of_thread(i32 tid) const
    {
        for (const auto* names : {&threads, &ended_threads})
            if (const auto found = names->find(tid); found != names->end())
                return found->second;
        return tid == pid ? name : std::string_view();
    }
};

} // namespace op

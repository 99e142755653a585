#pragma once

#include "daemon/system/system_view.h"
#include "libutil++/proc/sleeping_task.h"

namespace op {

/// The state of a thread at one moment of its sleep.
struct sleeper_copy {
    task_syscall call;
    std::string kernel_stack; ///< the text of /proc/TASK/stack; empty without CAP_SYS_ADMIN
    std::string user_stack;   ///< the bytes from the stack pointer up
    bool is_full = false;     ///< the stack's mapping goes on beyond those
};

/// Copies the stacks of sleeping threads out of /proc, which neither stops nor wakes them. Each copy is one
/// file call. Only one thread may use it.
///
/// /proc/TASK/mem also reads guard pages and a device's registers, either of which may lie right above a
/// stack. So a copy never leaves the stack's mapping. The mappings of the last process are kept for a moment,
/// which makes it cheaper to take a process's threads one after another.
class sleeper_copier {
public:
    explicit sleeper_copier(system_view system) : system_(std::move(system)) {}

    /// Nothing if the thread runs, has ended, has run during the copying, or may not be looked at.
    std::optional<sleeper_copy> copy(i32 pid, i32 tid, size_t most_stack_bytes);

private:
    struct mapping_bounds;
    struct job;

    system_view system_;
    std::shared_ptr<const mapping_bounds> last_mappings_;
};

} // namespace op

#pragma once

#include "libutil++/base/text.h"

/// What /proc shows of a thread that sleeps.
namespace op {

/// /proc/TASK/syscall.
struct task_syscall {
    std::vector<u64> arguments; ///< empty if the thread sleeps outside a system call, as in a page fault
    u64 sp = 0, pc = 0;         ///< of its user code; 0 if it has none
};

/// Nothing for a thread that runs, and for an empty or malformed text.
std::optional<task_syscall> parse_task_syscall(std::string_view text);

/// One line of /proc/TASK/stack: a return address in the kernel. Its strings point into the text.
struct kernel_stack_line {
    std::string_view function; ///< empty if the kernel has no name for the address
    u64 offset = 0;            ///< in the function; after a call that never returns it may equal `size`
    u64 size = 0;              ///< of the function
    std::string_view module;   ///< empty for the kernel proper
};

/// The kernel shows no more lines than this, and does not say whether there are more.
constexpr size_t most_kernel_stack_lines = 64;

/// Innermost first.
std::vector<kernel_stack_line> parse_kernel_stack(std::string_view text);

} // namespace op

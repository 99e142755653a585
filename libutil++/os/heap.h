#pragma once

#include <utility>

namespace op {

// Tuning of malloc(). A process chooses once, at its start. Without glibc these three do nothing.

/// For a process that runs for months: one arena for all threads, and large blocks go straight back to the
/// system.
void use_small_heap();
/// For a report: freed memory is used again, rather than returned and faulted in afresh.
void use_fast_heap();
/// Returns the free parts of a small heap to the system.
void trim_heap();

/// For a command's last large object, which takes longer to free in pieces than the exit takes to free it
/// whole. Its destructor never runs. Call it once for each type.
template <typename T>
void leave_to_exit(T value)
{
    [[gnu::used]] static const T* const seen_by_leak_checkers = new T(std::move(value));
}

} // namespace op

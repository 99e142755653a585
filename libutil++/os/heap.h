#pragma once

/// Tuning of malloc(). A process chooses once, at its start. Without glibc these do nothing.
namespace op {

/// For a process that runs for months: one arena for all threads, and large blocks go straight back to the
/// system.
void use_small_heap();
/// For a report: freed memory is used again, rather than returned and faulted in afresh.
void use_fast_heap();
/// Returns the free parts of a small heap to the system.
void trim_heap();

} // namespace op

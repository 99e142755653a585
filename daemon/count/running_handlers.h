#pragma once

#include "daemon/events/kernel_trace.h"

#include <functional>
#include <span>

namespace op {

/// An interrupt handler, a softirq or a callback, between its entry and its exit.
struct running_handler {
    const handler_kind* kind;
    u64 start;
    std::string name;           ///< of the interrupt; a callback has its caller's
    std::string_view functions; ///< as in handler_kind; empty if `address` is to give the function
    u64 address = 0;
    u64 time_in_others = 0; ///< that it called, or that interrupted it
};

/// The handlers that one CPU is in.
class running_handlers {
public:
    /// Gets a handler that has ended, as the last of its chain of callers, and the time in its own code.
    using receiver = std::function<void(std::span<const running_handler> chain, u64 own_time)>;

    /// `raw` is the data of the entry's tracepoint.
    void enter(const handler_kind& kind, std::string_view raw, u64 time);
    void exit(const handler_kind& kind, u64 time, const receiver& ended);
    /// From a handler_report, which may come before or after the entry.
    void name_device_handler(u64 address) { device_handler_ = address; }
    /// For a kernel without tracepoints for tasklets. The tasklet ends when the next begins, or its softirq
    /// ends.
    void enter_tasklet(u64 address, u64 time, const receiver& ended);
    /// After a loss of records.
    void clear() { *this = {}; }

    /// Of the innermost hard interrupt or softirq; empty if the CPU is in none that has tracepoints.
    std::string_view name_of_innermost(bool is_hard) const;

private:
    void end_innermost(u64 time, const receiver& ended);

    std::vector<running_handler> running_; ///< outermost first
    u64 device_handler_ = 0;               ///< those never interrupt each other
};

} // namespace op

#pragma once

#include "daemon/count/counting_stages.h"
#include "daemon/count/running_handlers.h"
#include "libutil++/arch/architecture.h"

namespace op {

/// Counts the event irq-time: each run of a handler, by its length, at the start of its function. Only the
/// thread that drains the rings uses it.
class interrupt_counter {
public:
    interrupt_counter(u32 event, const counting_stages& stages);

    /// The other arguments are those of a running_handlers::receiver.
    void count(i32 cpu, std::span<const running_handler> chain, u64 own_time);

private:
    code_place place_of(const running_handler& handler);
    std::optional<runtime_address> address_of_any(std::string_view functions);

    u32 event_;
    counting_stages stages_;
    const architecture& kernel_cpu_;
    image_pointer unreported_handler_, unlisted_function_;
    std::map<std::string_view, std::optional<runtime_address>>
        addresses_; ///< the answers of address_of_any()
    std::vector<code_place> frames_;
};

} // namespace op

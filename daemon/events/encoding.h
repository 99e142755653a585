#pragma once

#include "daemon/events/generic_events.h"
#include "daemon/system/system_view.h"
#include "libop/model/event.h"

#include <linux/perf_event.h>

namespace op {

/// The fields of perf_event_attr that choose an event.
struct event_code {
    u32 type = 0;
    u64 config = 0, config1 = 0, config2 = 0;

    bool operator==(const event_code&) const = default;
};

/// An event as the kernel knows it.
struct encoded_event {
    event described;
    std::vector<event_code> codes;  ///< one, or one for each type of core; see pmu_map
    std::string probe_path;         ///< for a probe; `config2` is then its offset
    bool kernel_is_optional = true; ///< a plain user may go without kernel samples
    bool was_denied_kernel = false; ///< and has had to
    bool names_its_pmu = false;     ///< PERF_TYPE_RAW is then that PMU's type, and not any core's
    u8 least_precision = 0;         ///< the precise_ip that the user demands

    bool is_clock() const;
    bool is_cycles() const;
    bool is_probe() const { return !probe_path.empty(); }
    bool needs_pmu() const;
    /// The smallest count that does not drown the machine in interrupts.
    u64 least_count() const;
    /// For a probe the result points into this object.
    perf_event_attr attr(const event_code& code) const;
    perf_event_attr attr() const { return attr(codes.front()); }
};

/// Looks the name up among the kernel's generic names, OProfile's, raw codes (r01c2), libpfm4's and those in
/// sysfs. Throws if it is unknown, or if the count is too small.
encoded_event encode_event(const event& wanted, const system_view& system = system_view());
encoded_event encode_probe(const probe& wanted, const system_view& system);

} // namespace op

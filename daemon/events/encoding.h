#pragma once

#include "daemon/system_view.h"
#include "libop/event.h"

#include <linux/perf_event.h>

namespace op {

/// An event as the kernel knows it.
struct encoded_event {
    event described;
    u32 type = 0;
    u64 config = 0, config1 = 0, config2 = 0;
    std::string probe_path;         ///< for a probe; `config2` is then its offset
    bool kernel_is_optional = true; ///< a plain user may go without kernel samples

    bool is_clock() const;
    bool is_probe() const { return !probe_path.empty(); }
    bool needs_pmu() const { return type != PERF_TYPE_SOFTWARE && !is_probe(); }
    /// The smallest count that does not drown the machine in interrupts.
    u64 least_count() const;
    /// For a probe the result points into this object.
    perf_event_attr attr() const;
};

/// Looks the name up among the kernel's generic names, OProfile's, raw codes (r01c2) and libpfm4's.
/// Throws if it is unknown, or if the count is too small.
encoded_event encode_event(const event& wanted);
encoded_event encode_probe(const probe& wanted, const system_view& system);

struct generic_event {
    const char* name;
    u32 type;
    u64 config;
    const char* description;
    const char* aliases; ///< folded, between spaces
};
const std::vector<generic_event>& generic_events();

} // namespace op

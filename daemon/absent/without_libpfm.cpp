// Stands in for events/pfm.cpp and events/pfm_library.cpp. Generic, raw and sysfs events remain.
#include "daemon/events/pfm.h"
#include "daemon/system/optional_parts.h"
#include "libutil++/base/error.h"

namespace op {

bool encode_with_pfm(encoded_event& /*result*/)
{
    return false;
}

void unload_pfm() {}

std::vector<cpu_event_info> list_cpu_events(const std::string& pmu_name)
{
    if (!pmu_name.empty())
        fail("cannot list the events of {}: {}", pmu_name, why_left_out(optional_part::libpfm));
    return {};
}

} // namespace op

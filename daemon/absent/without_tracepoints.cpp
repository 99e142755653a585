// Stands in for events/tracefs.cpp. The collector then acts as it does for a user who cannot read tracefs.
#include "daemon/events/tracefs.h"
#include "daemon/system/optional_parts.h"

namespace op {

std::optional<std::string> find_tracefs(const system_view& /*system*/)
{
    return std::nullopt;
}

std::string why_no_tracefs(const system_view& /*system*/)
{
    return why_left_out(optional_part::tracepoints);
}

} // namespace op

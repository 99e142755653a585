// Stands in for confine/call_filter.cpp. The collector still gives up capabilities.
#include "daemon/confine/call_filter.h"

namespace op {

void install_call_filter(const collector_duties& /*duties*/) {}

} // namespace op

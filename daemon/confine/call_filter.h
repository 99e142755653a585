#pragma once

#include "daemon/confine/confinement.h"

namespace op {

/// Puts the calling thread under a seccomp filter that passes only the system calls of a collector. Any other
/// fails with ENOSYS, as on an older kernel, so that libc falls back from a new call to the one that it
/// replaces. Does nothing on a kernel without filters, and warns if one is refused for another cause.
void install_call_filter(const collector_duties& duties);

} // namespace op

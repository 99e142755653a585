#include "daemon/confine/confinement.h"

#include "daemon/confine/call_filter.h"
#include "daemon/confine/capabilities.h"
#include "daemon/events/tracefs.h"
#include "daemon/run/collection_request.h"
#include "daemon/source/refusal.h"
#include "daemon/system/optional_parts.h"
#include "libutil++/arch/architecture.h"

#include <sys/prctl.h>
#include <sys/utsname.h>

namespace op {
namespace {

// A sanitizer's runtime traces the process to find leaks, and runs a program to print a report.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool is_built_with_sanitizer = true;
#elif defined(__has_feature)
constexpr bool is_built_with_sanitizer = __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#else
constexpr bool is_built_with_sanitizer = false;
#endif

bool module_stubs_can_be_decoded()
{
    utsname names{};
    uname(&names);
    return kernel_architecture(names.machine).module_stubs.target_of != nullptr && path_exists("/proc/kcore");
}

} // namespace

collector_duties duties_for(const collection_request& request)
{
    collector_duties duties{.sets_probes = !request.probes.empty(),
                            .reads_scripts = reads_scripts(request) && is_built_in(optional_part::ebpf)};
    for (const event& wanted : requested_events(request)) {
        const std::string name = folded_event_name(wanted.name);
        duties.times_waits |= name == off_cpu_event_name;
        duties.times_interrupts |= name == irq_time_event_name;
        duties.uses_tracepoints |= is_tracepoint_name(name) || is_measured_time(name);
    }
    return duties;
}

void confine_collector(const collector_duties& duties)
{
    if (duties.uses_tracepoints) // while it can still be mounted
        find_tracefs(system_view());
    const capability_needs needs{.duties = duties,
                                 .perf_is_for_admins_only = perf_is_for_admins_only(system_view()),
                                 .reads_kernel_memory = module_stubs_can_be_decoded()};
    keep_only_capabilities(capabilities_to_keep(permitted_capabilities(), needs));
    prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL); // Linux before 3.5 has neither this nor filters
    if (!is_built_with_sanitizer)
        install_call_filter(duties);
}

} // namespace op

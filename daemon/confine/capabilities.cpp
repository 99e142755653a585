#include "daemon/confine/capabilities.h"

#include "libutil++/base/error.h"

#include <memory>

#include <sys/capability.h>

namespace op {
namespace {

using capability_state = std::unique_ptr<std::remove_pointer_t<cap_t>, decltype(&cap_free)>;

capability_state own_capability_state(cap_t state)
{
    if (!state)
        fail_errno("cannot read the collector's capabilities");
    return {state, cap_free};
}

struct capability_use {
    cap_value_t capability;
    bool is_needed;
};

} // namespace

capability_set capabilities_to_keep(const capability_set& permitted, const capability_needs& needs)
{
    // These two were split off CAP_SYS_ADMIN in Linux 5.8 and 5.9. A container may also grant only that one.
    const bool has_narrow_ones =
        permitted.contains(CAP_PERFMON) && permitted.contains(CAP_CHECKPOINT_RESTORE);
    const collector_duties& duties = needs.duties;
    const bool has_admins_duty = duties.sets_probes || duties.times_waits || duties.times_interrupts;
    const bool lacks_bpf = duties.reads_scripts && !permitted.contains(CAP_BPF);
    const bool wants_admin =
        !has_narrow_ones || needs.perf_is_for_admins_only || has_admins_duty || lacks_bpf;
    const bool is_admin = wants_admin && permitted.contains(CAP_SYS_ADMIN);
    const bool overrides_modes = permitted.contains(CAP_DAC_OVERRIDE);

    const capability_use uses[] = {
        {CAP_SYS_ADMIN, is_admin}, // uprobes, /proc/PID/stack, eBPF, and all that the next two allow
        {CAP_PERFMON, !is_admin},  // perf events, also on a CPU that comes online later
        {CAP_CHECKPOINT_RESTORE, !is_admin},          // /proc/PID/map_files
        {CAP_BPF, !is_admin && duties.reads_scripts}, // the program that reads scripts' frames
        {CAP_SYS_PTRACE, true},                       // /proc/PID/maps, root, exe and fd
        {CAP_DAC_OVERRIDE, true},                // a session below a user's folder, hard links, and reading
        {CAP_DAC_READ_SEARCH, !overrides_modes}, // reading other users' programs
        {CAP_SYSLOG, true},                      // addresses in /proc/kallsyms and /proc/modules
        {CAP_IPC_LOCK, true},                    // perf rings beyond the limit on locked memory
        {CAP_SYS_NICE, true},                    // the priority of the thread that drains the rings
        {CAP_CHOWN, true},                       // the session's owner and group
        {CAP_SYS_RAWIO, needs.reads_kernel_memory}, // /proc/kcore, for the stubs of modules
        {CAP_KILL, needs.duties.minds_command},     // a command that has changed its user
    };
    capability_set kept;
    for (const capability_use& use : uses)
        if (use.is_needed && permitted.contains(use.capability))
            kept.insert(use.capability);
    return kept;
}

capability_set permitted_capabilities()
{
    const capability_state state = own_capability_state(cap_get_proc());
    capability_set permitted;
    for (cap_value_t capability = 0; CAP_IS_SUPPORTED(capability); ++capability) {
        cap_flag_value_t value = CAP_CLEAR;
        cap_get_flag(state.get(), capability, CAP_PERMITTED, &value);
        if (value == CAP_SET)
            permitted.insert(capability);
    }
    return permitted;
}

void keep_only_capabilities(const capability_set& kept)
{
    // Without CAP_SETPCAP this is refused. No harm is done: no_new_privs bars gaining what the bound allows.
    for (cap_value_t capability = 0; CAP_IS_SUPPORTED(capability); ++capability)
        if (!kept.contains(capability))
            cap_drop_bound(capability);

    // The kernel empties the ambient set along with the inheritable one.
    const capability_state state = own_capability_state(cap_init());
    for (const cap_value_t capability : kept) {
        cap_set_flag(state.get(), CAP_PERMITTED, 1, &capability, CAP_SET);
        cap_set_flag(state.get(), CAP_EFFECTIVE, 1, &capability, CAP_SET);
    }
    const capability_state before = own_capability_state(cap_get_proc());
    const bool changes_anything = cap_compare(state.get(), before.get()) != 0;
    if (changes_anything && cap_set_proc(state.get()) != 0)
        fail("cannot give up capabilities: {}; let the security policy pass capset", errno_text());
}

} // namespace op

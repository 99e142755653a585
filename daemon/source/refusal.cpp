#include "daemon/source/refusal.h"

#include "libop/model/event.h"
#include "libutil++/base/error.h"

#include <unistd.h>

namespace op {
namespace {

/// The highest kernel.perf_event_paranoid at which a plain user may open the event.
u64 paranoid_level_needed(const perf_event_attr& attr, const event_target& target)
{
    constexpr u64 allows_whole_cpus = 0;
    constexpr u64 allows_kernel_code = 1;
    constexpr u64 allows_user_code = 2;
    if (!target.is_task())
        return allows_whole_cpus;
    return attr.exclude_kernel ? allows_user_code : allows_kernel_code;
}

std::string explain_denial(int refusal, const perf_event_attr& attr, const event_target& target,
                           const system_view& system)
{
    const std::string cause = errno_text(refusal);
    const std::string level_text = system.text("/proc/sys/kernel/perf_event_paranoid");
    const std::optional<u64> level = parse_number(level_text);
    if (geteuid() == 0 && perf_is_for_admins_only(system))
        return strf("{}, as kernel.perf_event_paranoid is {}; start the collector again, with CAP_SYS_ADMIN, "
                    "and in a container let seccomp pass perf_event_open",
                    cause, level_text);
    if (geteuid() == 0)
        return strf(
            "{}; in a container, grant CAP_PERFMON or CAP_SYS_ADMIN and let seccomp pass perf_event_open",
            cause);

    const u64 needed = paranoid_level_needed(attr, target);
    const bool level_allows_it = level_text.starts_with('-') || (level && *level <= needed);
    if (level_allows_it)
        return strf("{}; run as root, or choose a process of your own", cause);
    return strf("{}, as kernel.perf_event_paranoid is {}; run as root, or set it to {}", cause, level_text,
                needed);
}

bool is_above_highest_rate(u64 rate, const system_view& system)
{
    return rate > parse_number(system.text("/proc/sys/kernel/perf_event_max_sample_rate")).value_or(rate);
}

/// Nothing if the refusal is not one that a PMU's driver gives.
std::optional<std::string> explain_refusal_by_pmu(int refusal, const perf_event_attr& attr)
{
    const bool is_sampled = attr.sample_period != 0;
    const std::string alternative = is_sampled ? strf("cpu-clock:{}", default_clock_period) : "cpu-clock";
    if (refusal == ENOENT || refusal == ENODEV)
        return strf("this machine has no PMU that counts it; use {}, or see ophelp", alternative);
    if (refusal != EINVAL && refusal != EOPNOTSUPP)
        return std::nullopt;

    // The errno does not say which part of the request is unsupported, so blame the most demanding one.
    if (attr.precise_ip != 0)
        return "the PMU cannot sample it that precisely; leave out the p's, and the best that it has is used";
    if (attr.exclude_kernel || attr.exclude_user)
        return strf("this PMU cannot tell kernel from user code{}; take both, as root, or use {}",
                    is_sampled ? ", or cannot sample" : "", alternative);
    if (!is_sampled)
        return "the PMU does not accept this code; ophelp lists the events";
    if (refusal == EOPNOTSUPP)
        return strf(
            "the PMU has no interrupt, so it counts but cannot sample; declare one in the device tree, "
            "or use {}",
            alternative);
    return "the PMU cannot sample it; if it can count it, use ocount";
}

} // namespace

bool perf_is_for_admins_only(const system_view& system)
{
    constexpr u64 highest_mainline_level = 2;
    return parse_number(system.text("/proc/sys/kernel/perf_event_paranoid")).value_or(0) >
           highest_mainline_level;
}

std::string explain_refusal(int refusal, const perf_event_attr& attr, const event_target& target,
                            const system_view& system)
{
    const std::string cause = errno_text(refusal);
    if (is_denial(refusal))
        return explain_denial(refusal, attr, target, system);
    if (refusal == ENOSYS)
        return "this kernel has no perf events; build it with CONFIG_PERF_EVENTS";
    if (refusal == EMFILE || refusal == ENFILE)
        return strf("{}; raise the limit with ulimit -n, or name fewer events or CPUs", cause);
    if (refusal == ESRCH)
        return "there is no such process; check the pid";
    // negotiate() has removed this field unless the user demanded it.
    if (refusal == EINVAL && (attr.sample_type & sample_cgroup) != 0)
        return strf("{}; --separate=cgroup needs Linux 5.7 with CONFIG_CGROUP_PERF", cause);
    if (attr.context_switch && refusal == EINVAL)
        return "waiting time needs Linux 4.3";
    if (attr.freq && refusal == EINVAL && is_above_highest_rate(attr.sample_freq, system))
        return "the rate is above the sysctl kernel.perf_event_max_sample_rate; give a lower -F";
    if (attr.type == PERF_TYPE_TRACEPOINT)
        return strf("{}; the kernel does not let perf events use this tracepoint", cause);
    if (attr.type != PERF_TYPE_SOFTWARE) {
        if (const std::optional<std::string> explanation = explain_refusal_by_pmu(refusal, attr))
            return *explanation;
    }
    return strf("{}; opcontrol --check tells what this system allows", cause);
}

} // namespace op

#include "daemon/source/negotiate.h"

#include "libop/model/event.h"
#include "libutil++/base/error.h"

#include <cstring>

#include <unistd.h>

namespace op {
namespace {

using concession = void (*)(perf_event_attr&);

constexpr concession concessions[] = {
    [](perf_event_attr& a) { a.read_format &= ~read_format_lost; }, // 6.0
    [](perf_event_attr& a) { a.cgroup = 0; },                       // 5.7
    [](perf_event_attr& a) { a.ksymbol = 0; },                      // 5.1
    [](perf_event_attr& a) {                                        // 4.1
        a.use_clockid = 0;
        a.clockid = 0;
    },
    [](perf_event_attr& a) { // 3.19
        a.sample_type &= ~u64{PERF_SAMPLE_REGS_INTR};
        a.sample_regs_intr = 0;
    },
    [](perf_event_attr& a) { a.mmap2 = a.comm_exec = 0; }, // 3.16
    [](perf_event_attr& a) {                               // 3.12: any event that only counts will do
        if (a.type == PERF_TYPE_SOFTWARE && a.config == PERF_COUNT_SW_DUMMY)
            a.config = PERF_COUNT_SW_ALIGNMENT_FAULTS;
    },
    [](perf_event_attr& a) { // 3.7, and 3.13 on ARM: the kernel's own walk stands in for stack copies
        a.sample_type &= ~u64{PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER};
        a.sample_regs_user = 0;
        a.sample_stack_user = 0;
        a.exclude_callchain_user = a.exclude_callchain_kernel = 0;
    },
};

bool is_about_features(int number)
{
    return number == EINVAL || number == E2BIG || number == EOPNOTSUPP || number == ENOENT ||
           number == ENOSYS;
}

} // namespace

unique_fd negotiate(perf_kernel& kernel, perf_event_attr& attr, const event_target& target)
{
    perf_event_attr offer = attr;
    for (size_t next = 0;;) {
        unique_fd event = kernel.open(offer, target);
        const int cause = errno;
        // Some cores accept no exclude bit, so none is set unless asked for. Apple's demand this one.
        perf_event_attr host_only = offer;
        host_only.exclude_guest = 1;
        if (!event && cause == EOPNOTSUPP && (event = kernel.open(host_only, target)))
            offer = host_only;
        if (event) {
            attr = offer;
            return event;
        }
        const perf_event_attr before = offer;
        const auto unchanged = [&] { return std::memcmp(&before, &offer, sizeof offer) == 0; };
        while (is_about_features(cause) && next < std::size(concessions) && unchanged())
            concessions[next++](offer);
        if (unchanged()) {
            errno = cause;
            return {};
        }
    }
}

unique_fd open_more_precise(perf_kernel& kernel, perf_event_attr& attr, const event_target& target)
{
    constexpr unsigned no_skid = 3;
    for (unsigned level = no_skid; level > attr.precise_ip; --level) {
        perf_event_attr offer = attr;
        offer.precise_ip = level;
        if (unique_fd event = kernel.open(offer, target)) {
            attr = offer;
            return event;
        }
    }
    return {};
}

std::string explain_refusal(int number, const perf_event_attr& attr, const event_target& target,
                            const system_view& system)
{
    const bool hardware = attr.type != PERF_TYPE_SOFTWARE;
    const std::string cause = errno_text(number);
    if (is_denial(number)) {
        const int needed = target.pid == -1 || target.is_cgroup ? 0 : attr.exclude_kernel ? 2 : 1;
        const std::string level = system.text("/proc/sys/kernel/perf_event_paranoid");
        if (geteuid() == 0)
            return strf(
                "{}; in a container, grant CAP_PERFMON or CAP_SYS_ADMIN and let seccomp pass perf_event_open",
                cause);
        if (level.starts_with('-') || parse_number(level).value_or(9) <= static_cast<u64>(needed))
            return strf("{}; run as root, or choose a process of your own", cause);
        return strf("{}, as kernel.perf_event_paranoid is {}; run as root, or set it to {}", cause, level,
                    needed);
    }
    if (number == ENOSYS)
        return "this kernel has no perf events; build it with CONFIG_PERF_EVENTS";
    if (number == EMFILE || number == ENFILE)
        return strf("{}; raise the limit with ulimit -n, or name fewer events or CPUs", cause);
    if (number == ESRCH)
        return "there is no such process; check the pid";
    if (number == EINVAL && (attr.sample_type & PERF_SAMPLE_CGROUP) != 0)
        return strf("{}; --separate=cgroup needs Linux 5.7 with CONFIG_CGROUP_PERF", cause);
    const bool is_unsupported = hardware && (number == EINVAL || number == EOPNOTSUPP);
    const bool samples = attr.sample_period != 0;
    const std::string clock = samples ? strf("cpu-clock:{}", default_clock_period) : "cpu-clock";
    if (is_unsupported && attr.precise_ip != 0)
        return "the PMU cannot sample it that precisely; leave out the p's, and the best that it has is used";
    if (is_unsupported && (attr.exclude_kernel || attr.exclude_user))
        return strf("this PMU cannot tell kernel from user code{}; take both, as root, or use {}",
                    samples ? ", or cannot sample" : "", clock);
    if (hardware && samples && number == EOPNOTSUPP)
        return strf(
            "the PMU has no interrupt, so it counts but cannot sample; declare one in the device tree, "
            "or use {}",
            clock);
    if (is_unsupported)
        return samples ? "the PMU cannot sample it; if it can count it, use ocount"
                       : "the PMU does not accept this code; ophelp lists the events";
    if (hardware && (number == ENOENT || number == ENODEV))
        return strf("this machine has no PMU that counts it; use {}, or see ophelp", clock);
    return strf("{}; opcontrol --check tells what this system allows", cause);
}

} // namespace op

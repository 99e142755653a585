#include "daemon/source/negotiate.h"

#include "libutil++/error.h"

#include <cstring>

#include <fcntl.h>
#include <sys/syscall.h>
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
    [](perf_event_attr& a) { a.mmap2 = a.comm_exec = 0; }, // 3.16
    [](perf_event_attr& a) {                               // 3.12: any event that only counts will do
        if (a.type == PERF_TYPE_SOFTWARE && a.config == PERF_COUNT_SW_DUMMY)
            a.config = PERF_COUNT_SW_ALIGNMENT_FAULTS;
    },
    [](perf_event_attr& a) { // 3.7, and 3.13 on ARM: the kernel's own walk stands in for stack copies
        a.sample_type &= ~u64{PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER};
        a.sample_regs_user = 0;
        a.sample_stack_user = 0;
        a.exclude_callchain_user = 0;
    },
};

bool is_about_features(int number)
{
    return number == EINVAL || number == E2BIG || number == EOPNOTSUPP || number == ENOENT ||
           number == ENOSYS;
}

} // namespace

int open_perf_event(const perf_event_attr& attr, const event_target& target)
{
    perf_event_attr copy = attr; // the kernel writes to it on E2BIG
    copy.size = sizeof copy;
    const auto fd = static_cast<int>(syscall(SYS_perf_event_open, &copy, target.pid, target.cpu, -1,
                                             target.is_cgroup ? PERF_FLAG_PID_CGROUP : 0UL));
    if (fd >= 0)
        fcntl(fd, F_SETFD, FD_CLOEXEC); // the flag for this needs Linux 3.14
    return fd;
}

unique_fd negotiate(perf_event_attr& attr, const event_target& target, const event_opener& open)
{
    perf_event_attr offer = attr;
    for (size_t next = 0;;) {
        unique_fd event(open(offer, target));
        const int cause = errno;
        // Some cores accept no exclude bit, so none is set unless asked for. Apple's demand this one.
        perf_event_attr host_only = offer;
        host_only.exclude_guest = 1;
        if (!event && cause == EOPNOTSUPP && (event = unique_fd(open(host_only, target))))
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

std::string explain_refusal(int number, const perf_event_attr& attr, const event_target& target,
                            const system_view& system)
{
    const bool hardware = attr.type != PERF_TYPE_SOFTWARE;
    const std::string cause = errno_text(number);
    if (number == EACCES || number == EPERM) {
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
    if (hardware && (number == EINVAL || number == EOPNOTSUPP) && (attr.exclude_kernel || attr.exclude_user))
        return "this PMU cannot tell kernel from user code, or cannot sample; sample both as root, or use "
               "cpu-clock:1000000";
    if (hardware && number == EOPNOTSUPP)
        return "the PMU has no interrupt, so it counts but cannot sample; declare one in the device tree, or "
               "use cpu-clock:1000000";
    if (hardware && (number == ENOENT || number == ENODEV))
        return "this machine has no PMU that counts it; use cpu-clock:1000000, or see ophelp";
    return strf("{}; opcontrol --check tells what this system allows", cause);
}

} // namespace op

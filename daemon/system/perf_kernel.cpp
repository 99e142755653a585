#include "daemon/system/perf_kernel.h"

#include "libutil++/os/process.h"

#include <array>

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace op {
namespace {

class linux_perf_kernel final : public perf_kernel {
public:
    unique_fd open(const perf_event_attr& attr, const event_target& target) override
    {
        perf_event_attr copy = attr; // the kernel writes to it on E2BIG
        copy.size = sizeof copy;
        const unsigned long flags = target.is_cgroup ? PERF_FLAG_PID_CGROUP : 0;
        unique_fd event(
            static_cast<int>(syscall(SYS_perf_event_open, &copy, target.pid, target.cpu, -1, flags)));
        if (event)
            fcntl(event.get(), F_SETFD, FD_CLOEXEC); // the flag for this needs Linux 3.14
        return event;
    }

    event_reading read(int event) override
    {
        event_reading totals; // without PERF_FORMAT_LOST the kernel leaves the last field alone
        return ::read(event, &totals, sizeof totals) > 0 ? totals : event_reading();
    }

    void enable(int event, bool on) override
    {
        ioctl(event, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    }

    bool share_ring(int event, int owner) override
    {
        return ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, owner) == 0;
    }

    bool work_on(int cpu, i64 cpu_time, const std::function<bool()>& is_done) override
    {
        constexpr size_t sets_for_8192_cpus = 8;
        std::array<cpu_set_t, sets_for_8192_cpus> before{}, only{};
        CPU_SET_S(cpu, sizeof only, only.data());
        if (sched_getaffinity(0, sizeof before, before.data()) != 0 ||
            sched_setaffinity(0, sizeof only, only.data()) != 0)
            return false;
        for (const i64 end = thread_cpu_time() + cpu_time; thread_cpu_time() < end && !is_done();)
            for (int i = 0; i < 100'000; ++i)
                asm volatile("");
        sched_setaffinity(0, sizeof before, before.data());
        return true;
    }
};

} // namespace

perf_kernel& running_kernel()
{
    static linux_perf_kernel kernel;
    return kernel;
}

} // namespace op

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

/// Room for 8192 CPUs, the most that Linux supports. One cpu_set_t holds 1024.
using affinity_mask = std::array<cpu_set_t, 8>;

/// Uses some tens of microseconds of CPU time, all of it in user mode.
void spin_briefly()
{
    constexpr int turns = 100'000;
    for (int turn = 0; turn < turns; ++turn)
        asm volatile(""); // keeps the compiler from removing the loop
}

class linux_perf_kernel final : public perf_kernel {
public:
    unique_fd open(const perf_event_attr& attr, const event_target& target) override
    {
        constexpr int no_group_leader = -1;
        perf_event_attr copy = attr; // on E2BIG the kernel writes its own size into it
        copy.size = sizeof copy;
        const unsigned long flags = target.is_cgroup ? PERF_FLAG_PID_CGROUP : 0;
        const long result =
            syscall(SYS_perf_event_open, &copy, target.pid, target.cpu, no_group_leader, flags);
        unique_fd event(static_cast<int>(result));
        if (event)
            fcntl(event.get(), F_SETFD, FD_CLOEXEC); // PERF_FLAG_FD_CLOEXEC needs Linux 3.14
        return event;
    }

    event_reading read(int event) override
    {
        event_reading totals; // without PERF_FORMAT_LOST the kernel leaves the last field alone
        if (::read(event, &totals, sizeof totals) <= 0)
            return {};
        return totals;
    }

    void enable(int event, bool on) override
    {
        ioctl(event, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    }

    bool share_ring(int event, int owner) override
    {
        return ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, owner) == 0;
    }

    void ignore_thread(int event, i32 tid) override
    {
        ioctl(event, PERF_EVENT_IOC_SET_FILTER, strf("common_pid != {}", tid).c_str());
    }

    bool work_on(int cpu, i64 cpu_time, const std::function<bool()>& is_done) override
    {
        affinity_mask original{};
        if (sched_getaffinity(0, sizeof original, original.data()) != 0)
            return false;
        affinity_mask only_that_cpu{};
        CPU_SET_S(cpu, sizeof only_that_cpu, only_that_cpu.data());
        if (sched_setaffinity(0, sizeof only_that_cpu, only_that_cpu.data()) != 0)
            return false;

        const i64 end = thread_cpu_time() + cpu_time;
        while (thread_cpu_time() < end && !is_done())
            spin_briefly();
        sched_setaffinity(0, sizeof original, original.data());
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

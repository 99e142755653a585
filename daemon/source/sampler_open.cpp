// How a sampler opens its events.
#include "daemon/source/negotiate.h"
#include "daemon/source/stream.h"

#include <algorithm>

#include <fcntl.h>
#include <sys/epoll.h>
#include <unistd.h>

namespace op {

std::vector<i32> list_threads(const std::vector<i32>& pids, const system_view& system)
{
    std::vector<i32> threads;
    for (const i32 pid : pids)
        for (const std::string& name : list_folder(system.task_path(pid, "task")))
            threads.push_back(static_cast<i32>(parse_number(name).value_or(0)));
    std::sort(threads.begin(), threads.end());
    threads.erase(std::unique(threads.begin(), threads.end()), threads.end());
    return threads;
}

sampler::sampler(sampling_plan plan, pmu_map pmus)
    : plan_(std::move(plan)), system_(pmus.system()), pmus_(std::move(pmus)),
      poller_(epoll_create1(EPOLL_CLOEXEC))
{
    if (!poller_)
        fail("cannot wait for events: {}; raise the limit with ulimit -n", errno_text());
    if (!plan_.cgroup_path.empty() &&
        !(cgroup_ = unique_fd(open(plan_.cgroup_path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC))))
        fail_errno("cannot open the cgroup", plan_.cgroup_path);
    for (const i32 pid : plan_.pids)
        if (!path_exists(system_.task_path(pid, "task")))
            fail("there is no process {}; check the pid", pid);
    const std::vector<i32> present = list_cpus(system_, "present");
    for (const i32 cpu : plan_.cpus)
        if (!std::binary_search(present.begin(), present.end(), cpu))
            fail("there is no CPU {}; this machine's highest is {}", cpu, present.back());
    sees_all_tasks_ = plan_.pids.empty() || may_sample_whole_cpus();
    constexpr unsigned most_halvings = 12;
    while (!open_all())
        if (++shrink_ > most_halvings)
            fail("cannot map the ring buffers: the limit on locked memory is used up; raise ulimit -l or "
                 "kernel.perf_event_mlock_kb");
    if (!unique_fd(dup(poller_.get())))
        fail("cannot open the events: {}; raise the limit with ulimit -n", errno_text());
    for (u32 event = 0; event < plan_.events.size(); ++event) {
        if (std::any_of(streams_.begin(), streams_.end(), [&](auto& s) { return s->event == event; }))
            continue;
        if (refusals_.contains(event))
            fail("cannot sample {}: {}", plan_.events[event].described.name, refusals_[event]);
        fail("there is nothing to sample: the process has ended or the CPUs are offline; choose others");
    }
    index_rings();
}

bool sampler::may_sample_whole_cpus() const
{
    perf_event_attr attr = attr_for(side_band, {}, 0);
    return bool(negotiate(system_.perf(), attr, {-1, list_cpus(system_, "online").front()}));
}

/// False if the rings do not fit.
bool sampler::open_all()
{
    // A thread that starts meanwhile may or may not inherit the events. Adding it could count it twice, so
    // start again.
    constexpr int most_tries = 8;
    bool any_follows_tasks = follows_tasks(side_band);
    for (u32 event = 0; event < plan_.events.size(); ++event)
        any_follows_tasks = any_follows_tasks || follows_tasks(event);
    const std::vector<i32> followed = any_follows_tasks ? plan_.pids : std::vector<i32>();
    for (int tries = 1;; ++tries) {
        streams_.clear();
        watched_ = 0;
        const std::vector<i32> threads = list_threads(followed, system_);
        // A task's event may be opened on an offline CPU, and then works when that comes online.
        for (const i32 cpu : list_cpus(system_, any_follows_tasks ? "present" : "online"))
            if (!open_cpu(cpu, threads))
                return false;
        const std::vector<i32> now = list_threads(followed, system_);
        if (tries == most_tries || std::includes(threads.begin(), threads.end(), now.begin(), now.end()))
            return true;
    }
}

bool sampler::open_cpu(int cpu, const std::vector<i32>& threads)
{
    // A task that is sampled on one CPU may map its code on another.
    const bool sampled = plan_.cpus.empty() || std::binary_search(plan_.cpus.begin(), plan_.cpus.end(), cpu);
    for (u32 event = 0; sampled && event < plan_.events.size(); ++event)
        if (!open_stream(event, cpu, threads))
            return false;
    return open_stream(side_band, cpu, threads);
}

/// Empty if the task has ended, the CPU is offline, or that CPU's PMU lacks the event.
unique_fd sampler::open_one(u32 event, perf_event_attr& attr, const event_target& target)
{
    unique_fd fd = negotiate(system_.perf(), attr, target);
    // Tried apart from negotiate()'s concessions, since even a new kernel may lack CONFIG_CGROUP_PERF.
    const bool may_do_without_cgroup = !plan_.needs_cgroups && (attr.sample_type & PERF_SAMPLE_CGROUP) != 0;
    if (!fd && errno == EINVAL && may_do_without_cgroup) {
        attr.sample_type &= ~u64{PERF_SAMPLE_CGROUP};
        fd = negotiate(system_.perf(), attr, target);
    }
    const bool is_of_task = target.pid != -1 && !target.is_cgroup;
    const bool may_do_without_kernel =
        event != side_band && plan_.events[event].kernel_is_optional && !attr.exclude_kernel && is_of_task;
    if (!fd && is_denial(errno) && may_do_without_kernel) {
        attr.exclude_kernel = 1;
        attr.exclude_callchain_kernel = plan_.with_call_chain; // recent kernels refuse a plain user these too
        plan_.events[event].described.kernel = false;
        plan_.events[event].was_denied_kernel = true;
        fd = negotiate(system_.perf(), attr, target);
    }
    if (fd || errno == ESRCH)
        return fd;
    const int cause = errno;
    const std::vector<i32> online = list_cpus(system_, "online");
    if (!std::binary_search(online.begin(), online.end(), target.cpu))
        return {};
    const std::string refusal = explain_refusal(cause, attr, target, system_);
    if (event == side_band)
        fail("cannot follow processes: {}", refusal);
    if (cause != ENOENT || !plan_.events[event].needs_pmu())
        fail("cannot sample {}: {}", plan_.events[event].described.name, refusal);
    refusals_[event] = refusal;
    return {};
}

bool sampler::open_stream(u32 event, int cpu, const std::vector<i32>& threads)
{
    const auto code = event == side_band ? event_code() : pmus_.code_on(plan_.events[event], cpu);
    if (!code) {
        refusals_.try_emplace(event, strf("on CPU {}, {}", cpu, pmus_.explain_gap(plan_.events[event])));
        return true;
    }
    const bool per_task = follows_tasks(event);
    const bool in_cgroup = cgroup_ && event != side_band;
    const bool avoids_skid = plan_.avoids_skid && event != side_band && plan_.events[event].needs_pmu();
    const auto page = static_cast<size_t>(getpagesize());
    const size_t bytes = ring_bytes_for(event);
    perf_event_attr attr = attr_for(event, *code, bytes);
    attr.inherit = per_task;
    attr.enable_on_exec = per_task && plan_.starts_at_exec;

    auto made = std::make_unique<stream>();
    made->event = event;
    made->cpu = cpu;
    for (const i32 task : per_task ? threads : std::vector{in_cgroup ? cgroup_.get() : -1}) {
        const event_target target{task, cpu, in_cgroup};
        unique_fd fd = open_one(event, attr, target);
        if (!fd)
            continue;
        if (made->fds.empty()) {
            if (unique_fd better =
                    avoids_skid ? open_more_precise(system_.perf(), attr, target) : unique_fd())
                fd = std::move(better);
            void* memory = mmap(nullptr, page + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd.get(), 0);
            if (memory == MAP_FAILED)
                return false;
            made->memory = {static_cast<char*>(memory), page + bytes};
            made->records.emplace(made->memory, page, record_layout::of(attr));
        } else if (!system_.perf().share_ring(fd.get(), made->fds[0].get())) {
            fail_errno("cannot share a ring buffer between threads");
        }
        if (const auto timer = timer_for(event, bytes)) {
            longest_wait_ = std::min(longest_wait_, *timer);
        } else {
            epoll_event watch{EPOLLIN, {.fd = fd.get()}};
            epoll_ctl(poller_.get(), EPOLL_CTL_ADD, fd.get(), &watch);
            watched_ += per_task ? 1 : 0;
        }
        if (!attr.enable_on_exec && (event == side_band || enabled_))
            system_.perf().enable(fd.get(), true);
        made->fds.push_back(std::move(fd));
    }
    if (!made->fds.empty())
        streams_.push_back(std::move(made));
    return true;
}

} // namespace op

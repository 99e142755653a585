#include "daemon/source/stream.h"

#include <algorithm>
#include <set>

#include <sys/epoll.h>
#include <sys/ioctl.h>

namespace op {

sampler::~sampler() = default;

void sampler::index_rings()
{
    std::stable_partition(streams_.begin(), streams_.end(), [](auto& s) { return s->event == side_band; });
    rings_.clear();
    for (const auto& s : streams_)
        rings_.push_back(&*s->records);
}

bool sampler::copies_stacks() const
{
    return std::any_of(rings_.begin(), rings_.end(),
                       [](ring* r) { return (r->layout().sample_type & PERF_SAMPLE_STACK_USER) != 0; });
}

void sampler::enable(bool on)
{
    enabled_ = on;
    for (const auto& s : streams_)
        if (s->event != side_band && !(on && plan_.starts_at_exec && !plan_.events[s->event].is_probe()))
            for (const unique_fd& fd : s->fds)
                ioctl(fd.get(), on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

bool sampler::wait(std::span<const int> others, int milliseconds)
{
    for (const int fd : others) {
        epoll_event watch{EPOLLIN, {.fd = -1}};
        if (std::find(joined_.begin(), joined_.end(), fd) == joined_.end() &&
            epoll_ctl(poller_.get(), EPOLL_CTL_ADD, fd, &watch) == 0)
            joined_.push_back(fd);
    }
    epoll_event ready[64];
    const int count =
        epoll_wait(poller_.get(), ready, std::size(ready), std::min(milliseconds, longest_wait_));
    // An event whose tasks have all gone reports that for ever.
    for (int i = 0; i < count; ++i)
        if ((ready[i].events & (EPOLLHUP | EPOLLERR)) != 0 &&
            epoll_ctl(poller_.get(), EPOLL_CTL_DEL, ready[i].data.fd, &ready[i]) == 0 && watched_ != 0)
            --watched_;
    return count == std::ssize(ready) || joined_.size() < others.size() ||
           std::any_of(ready, ready + std::max(count, 0), [](auto& e) { return e.data.fd == -1; });
}

void sampler::drain(const std::function<void(const record&, const record_origin&)>& receive,
                    const std::function<void()>& on_gap)
{
    // The kernel announces a loss only before the ring's next record, which may be long in coming.
    constexpr double longest_record = 4300;
    for (const auto& s : streams_) {
        if (s->event == side_band &&
            s->records->fill() >
                std::max(0.75,
                         1 - longest_record / static_cast<double>(s->memory.size() -
                                                                  static_cast<size_t>(getpagesize())))) {
            s->records->catch_up();
            s->full_until = s->records->newest_time();
        }
    }
    drain_in_order(rings_, [&](size_t index, const record& r) {
        stream& from = *streams_[index];
        if (r.type == PERF_RECORD_LOST)
            from.lost_announced += native_reader(r.body).skip(8).get<u64>();
        else
            receive(r,
                    {rings_[index]->layout(), from.event, plan_.stack_size != 0 ? rings_[index]->fill() : 0});
        if (from.full_until != 0 && time_of(r, rings_[index]->layout()) >= from.full_until) {
            from.full_until = 0;
            on_gap();
        }
    });
}

sampler::losses sampler::take_losses(bool ask_kernel)
{
    losses found;
    for (const auto& s : streams_) {
        const u64 total =
            std::max({s->lost_taken, s->lost_announced, ask_kernel ? s->read_totals().lost : 0});
        (s->event == side_band ? found.records : found.samples) +=
            total - std::exchange(s->lost_taken, total);
    }
    return found;
}

strings sampler::starved_events() const
{
    std::set<std::string> names;
    for (const auto& s : streams_)
        if (s->event != side_band && plan_.pids.empty() && !cgroup_ && plan_.events[s->event].needs_pmu())
            if (const auto totals = s->read_totals(); totals.running < totals.enabled / 10 * 9)
                names.insert(plan_.events[s->event].described.name);
    return {names.begin(), names.end()};
}

void sampler::follow_hotplug()
{
    // The count of uevents reveals a CPU that went and came back between two looks.
    std::string state =
        system_.text("/sys/devices/system/cpu/online") + " " + system_.text("/sys/kernel/uevent_seqnum");
    if (!plan_.pids.empty() || state == hotplug_state_)
        return;
    hotplug_state_ = std::move(state);
    std::set<int> working;
    for (const auto& s : streams_) {
        if (s->event != side_band)
            continue;
        // The clock of an event that has lost its CPU stands still.
        const u64 before = s->read_totals().enabled;
        usleep(10);
        if (s->read_totals().enabled != before)
            working.insert(s->cpu);
    }
    std::erase_if(streams_, [&](auto& s) { return !working.contains(s->cpu); });
    for (const i32 cpu : list_cpus(system_, "online")) {
        try {
            if (!working.contains(cpu) && !open_cpu(cpu, {}))
                fail("the limit on locked memory is used up; raise ulimit -l");
        } catch (const error& e) {
            warn(strf("CPU {} came online and is not sampled: {}", cpu, e.what()));
        }
    }
    index_rings();
}

} // namespace op

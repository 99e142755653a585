#include "daemon/source/stream.h"
#include "libutil++/os/process.h"

#include <algorithm>
#include <set>

#include <sys/epoll.h>
#include <unistd.h>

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

bool sampler::follows_tasks(u32 event) const
{
    if (event == side_band || plan_.pids.empty())
        return !sees_all_tasks_;
    const encoded_event& e = plan_.events[event];
    if (e.is_probe()) // an inherited probe makes its target's fork() fail
        return false;
    // With a sample for each occurrence there is no period to lose, and other tasks' would flood the rings.
    return !sees_all_tasks_ || e.described.count == 1;
}

strings sampler::gaps() const
{
    strings found;
    for (u32 event = 0; event < plan_.events.size(); ++event) {
        std::vector<i32> lacking = list_cpus(system_, "online");
        std::erase_if(lacking, [&](i32 cpu) {
            const auto is_its_stream = [&](auto& s) { return s->event == event && s->cpu == cpu; };
            const auto is_side_band = [&](auto& s) { return s->event == side_band && s->cpu == cpu; };
            const bool is_wanted =
                plan_.cpus.empty() || std::binary_search(plan_.cpus.begin(), plan_.cpus.end(), cpu);
            return !is_wanted || std::any_of(streams_.begin(), streams_.end(), is_its_stream) ||
                   std::none_of(streams_.begin(), streams_.end(), is_side_band);
        });
        const encoded_event& e = plan_.events[event];
        if (!lacking.empty() && e.needs_pmu())
            found.push_back(strf("{} is not sampled on {}: {}", e.described.name, name_cpus(lacking),
                                 pmus_.explain_gap(e)));
    }
    return found;
}

void sampler::enable(bool on)
{
    enabled_ = on;
    for (const auto& s : streams_) {
        const bool waits_for_exec = on && plan_.starts_at_exec && follows_tasks(s->event);
        if (s->event == side_band || waits_for_exec)
            continue;
        for (const unique_fd& fd : s->fds)
            system_.perf().enable(fd.get(), on);
    }
    if (on) // the time in which sampling was off is not wanted
        take_counter_times();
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

event_reading sampler::read_totals(const stream& s) const
{
    event_reading sum;
    for (const unique_fd& fd : s.fds)
        sum += system_.perf().read(fd.get());
    return sum;
}

event_reading sampler::totals_of(u32 event) const
{
    event_reading sum;
    for (const auto& s : streams_)
        if (s->event == event)
            sum += read_totals(*s);
    return sum;
}

/// For a ring that was nearly full. A kernel that does not count losses leaves the doubt standing.
bool sampler::has_lost_more(stream& s) const
{
    if ((s.records->layout().read_format & read_format_lost) == 0)
        return true;
    const u64 lost = read_totals(s).lost;
    return std::exchange(s.lost_before_gap, lost) != lost;
}

/// Before Linux 4.1 records have the scheduler's clock. No record is from the future, so the largest
/// difference is the best estimate.
void sampler::estimate_clock_offset()
{
    for (ring* records : rings_) {
        records->catch_up();
        if (const u64 newest = records->newest_time(); newest != 0)
            clock_offset_ =
                std::max(clock_offset_.value_or(INT64_MIN), static_cast<i64>(newest) - monotonic_now());
    }
}

void sampler::drain(const std::function<void(const record&, const record_origin&)>& receive,
                    const std::function<void(u64)>& on_gap)
{
    const auto close_gap = [&](stream& s) {
        s.full_since.reset();
        if (has_lost_more(s))
            on_gap(static_cast<u64>(monotonic_now() + clock_offset_.value_or(0)));
    };
    // The kernel announces a loss only before the ring's next record, by when samples have been misnamed. So
    // a full ring is taken as the sign. The side band's streams come first.
    std::vector<u64> starts;
    const auto find_full_rings = [&] {
        for (size_t i = 0; i < streams_.size() && streams_[i]->event == side_band; ++i) {
            ring& records = *streams_[i]->records;
            starts.push_back(records.position());
            if (records.may_have_overflowed(records.position()))
                streams_[i]->full_since = records.time_before_loss();
        }
    };
    if (!has_monotonic_clock())
        estimate_clock_offset();
    const auto pass_on = [&](size_t index, const record& r) {
        stream& from = *streams_[index];
        const record_layout& layout = rings_[index]->layout();
        if (r.type == PERF_RECORD_LOST)
            from.lost_announced += parse_lost_count(r);
        else
            receive(r, {layout, from.event, plan_.stack_size != 0 ? rings_[index]->fill() : 0});
        if (from.full_since && time_of(r, layout) >= *from.full_since)
            close_gap(from);
    };
    drain_in_order(rings_, pass_on, find_full_rings);
    for (size_t i = 0; i < starts.size(); ++i) // it may have filled up meanwhile
        if (streams_[i]->records->may_have_overflowed(starts[i]))
            close_gap(*streams_[i]);
}

sampler::losses sampler::take_losses(bool ask_kernel)
{
    losses found;
    for (const auto& s : streams_) {
        const u64 total = std::max({s->lost_taken, s->lost_announced, ask_kernel ? read_totals(*s).lost : 0});
        (s->event == side_band ? found.records : found.samples) +=
            total - std::exchange(s->lost_taken, total);
    }
    return found;
}

/// An event of a task is enabled wherever the task runs. The side band on the same CPU never waits for a
/// counter, so its running time is the time spent there.
u64 sampler::wanted_time_of(const stream& s, const event_reading& totals) const
{
    if (!follows_tasks(s.event))
        return totals.enabled;
    for (const auto& other : streams_)
        if (other->event == side_band && other->cpu == s.cpu)
            return read_totals(*other).running;
    return totals.running;
}

std::vector<counter_time> sampler::take_counter_times()
{
    counters sum;
    for (const auto& s : streams_) {
        if (s->event == side_band || !plan_.events[s->event].needs_pmu())
            continue;
        const event_reading totals = read_totals(*s);
        const u64 wanted = std::max(s->wanted_taken, wanted_time_of(*s, totals));
        const u64 counted = std::max(s->counted_taken, totals.running);
        sum.add(
            {plan_.events[s->event].described.name, wanted - s->wanted_taken, counted - s->counted_taken});
        s->wanted_taken = wanted;
        s->counted_taken = counted;
    }
    return sum.counter_times;
}

void sampler::follow_hotplug()
{
    // The count of uevents reveals a CPU that went and came back between two looks.
    std::string state =
        system_.text("/sys/devices/system/cpu/online") + " " + system_.text("/sys/kernel/uevent_seqnum");
    if (!sees_all_tasks_ || state == hotplug_state_)
        return;
    hotplug_state_ = std::move(state);
    std::set<int> working;
    for (const auto& s : streams_) {
        if (s->event != side_band)
            continue;
        // The clock of an event that has lost its CPU stands still.
        const u64 before = read_totals(*s).enabled;
        usleep(10);
        if (read_totals(*s).enabled != before)
            working.insert(s->cpu);
    }
    std::erase_if(streams_, [&](auto& s) { return !working.contains(s->cpu) && !follows_tasks(s->event); });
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

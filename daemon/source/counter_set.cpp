#include "daemon/source/counter_set.h"

#include "daemon/source/sampler.h"
#include "libutil++/proc/maps.h"

#include <unistd.h>

namespace op {

counter_set::counter_set(const plan& wanted, system_view system) : system_(std::move(system))
{
    for (const i32 id : wanted.pids.empty() ? wanted.threads : wanted.pids)
        if (!path_exists(system_.task_path(id, "")))
            fail("there is no process or thread {}; check the id", id);
    tasks_ = wanted.pids.empty() ? wanted.threads : list_threads(wanted.pids, system_);
    const std::vector<i32> units = !tasks_.empty()       ? tasks_
                                   : wanted.cpus.empty() ? list_cpus(system_, "online")
                                                         : wanted.cpus;
    const core_pmus pmus(system_);
    if (wanted.events.size() > most_events)
        fail_usage("{} events are too many; give at most {}", wanted.events.size(), most_events);
    for (const std::string& spec : wanted.events) {
        encoded_event e = encode_event(parse_event(spec, false));
        for (const i32 unit : units) {
            const event_target target{tasks_.empty() ? -1 : unit, tasks_.empty() ? unit : -1};
            perf_event_attr attr = e.attr();
            attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
            attr.inherit = !wanted.pids.empty();
            attr.disabled = attr.enable_on_exec = wanted.starts_at_exec;
            pmus.adapt(attr, target.cpu);
            unique_fd fd = negotiate(attr, target);
            if (!fd && errno == EACCES && e.described.kernel && e.described.user && !tasks_.empty()) {
                attr.exclude_kernel = 1;
                e.described.kernel = false;
                if ((fd = negotiate(attr, target)))
                    warn(strf("{} is not counted in the kernel; that needs root, or "
                              "kernel.perf_event_paranoid at 1 or less",
                              e.described.name));
            }
            if (!fd)
                fail("cannot count {}: {}", e.described.name, explain_refusal(errno, attr, target, system_));
            if (wanted.separate || unit == units.front())
                rows_.push_back({spec, wanted.separate ? unit : -1});
            counters_.push_back({rows_.size() - 1, std::move(fd)});
        }
    }
}

std::vector<count_row> counter_set::take()
{
    std::vector<count_row> rows = rows_;
    std::vector<std::pair<double, double>> times(rows.size());
    for (open_counter& c : counters_) {
        std::array<u64, 3> now{};
        if (read(c.fd.get(), now.data(), sizeof now) != sizeof now)
            continue;
        const u64 count = now[0] - c.last[0];
        const auto enabled = static_cast<double>(now[1] - c.last[1]),
                   running = static_cast<double>(now[2] - c.last[2]);
        rows[c.row].count += running > 0 && running < enabled
                                 ? static_cast<u64>(static_cast<double>(count) * enabled / running)
                                 : count;
        times[c.row].first += running;
        times[c.row].second += enabled;
        c.last = now;
    }
    for (size_t i = 0; i < rows.size(); ++i)
        rows[i].percent_counted = times[i].second > 0 ? 100 * times[i].first / times[i].second : 100;
    return rows;
}

bool counter_set::tasks_ended() const
{
    return !tasks_.empty() && std::all_of(tasks_.begin(), tasks_.end(), [&](i32 task) {
        const std::string status = system_.task_text(task, "status");
        return status.empty() || find_field(status, "State").starts_with('Z');
    });
}

} // namespace op

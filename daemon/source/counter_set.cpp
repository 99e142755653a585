#include "daemon/source/counter_set.h"

#include "daemon/source/negotiate.h"
#include "daemon/source/sampler.h"
#include "libutil++/proc/maps.h"

namespace op {

counter_set::counter_set(plan wanted, system_view system)
    : plan_(std::move(wanted)), system_(std::move(system)), pmus_(system_)
{
    for (const i32 id : plan_.pids.empty() ? plan_.threads : plan_.pids)
        if (!path_exists(system_.task_path(id, "")))
            fail("there is no process or thread {}; check the id", id);
    tasks_ = plan_.pids.empty() ? plan_.threads : list_threads(plan_.pids, system_);
    const std::vector<i32> online = list_cpus(system_, "online");
    for (const i32 cpu : plan_.cpus)
        if (!std::binary_search(online.begin(), online.end(), cpu))
            fail("CPU {} is offline or absent; choose among {}", cpu, name_cpus(online));
    cpus_ = plan_.cpus.empty() ? online : plan_.cpus;
    if (plan_.events.size() > most_events)
        fail_usage("{} events are too many; give at most {}", plan_.events.size(), most_events);
    for (const std::string& spec : plan_.events)
        open_event(spec);
}

/// Empty if that CPU's PMU lacks the event, or the task has ended.
unique_fd counter_set::open_counter(encoded_event& e, const event_code& code, const event_target& target)
{
    perf_event_attr attr = e.attr(code);
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.inherit = !plan_.pids.empty();
    attr.disabled = attr.enable_on_exec = plan_.starts_at_exec;
    unique_fd fd = negotiate(system_.perf(), attr, target);
    const bool may_do_without_kernel = e.described.kernel && e.described.user && !tasks_.empty();
    if (!fd && is_denial(errno) && may_do_without_kernel) {
        attr.exclude_kernel = 1;
        e.described.kernel = false;
        fd = negotiate(system_.perf(), attr, target);
        if (fd && !e.is_clock()) // a clock counts all of a task's time in any case
            warnings_.push_back(strf("{} is not counted in the kernel; that needs root, or "
                                     "kernel.perf_event_paranoid at 1 or less",
                                     e.described.name));
    }
    if (fd)
        return fd;
    const int cause = errno;
    last_refusal_ = explain_refusal(cause, attr, target, system_);
    if (cause != ENOENT && cause != ENODEV && cause != ESRCH)
        fail("cannot count {}: {}", e.described.name, last_refusal_);
    errno = cause;
    return {};
}

std::vector<unique_fd> counter_set::open_for_task(encoded_event& e, i32 task, std::vector<i32>& lacking)
{
    std::vector<unique_fd> counters;
    for (const auto& [code, cpu] : pmus_.counters_for_task(e)) {
        if (unique_fd fd = open_counter(e, code, {task, cpu})) {
            counters.push_back(std::move(fd));
            continue;
        }
        if (errno == ESRCH)
            return {};
        for (const i32 other : cpus_)
            if (cpu == -1 ? pmus_.code_on(e, other) == code : other == cpu)
                lacking.push_back(other);
    }
    return counters;
}

std::vector<unique_fd> counter_set::open_for_cpu(encoded_event& e, i32 cpu, std::vector<i32>& lacking)
{
    std::vector<unique_fd> counters;
    const std::optional<event_code> code = pmus_.code_on(e, cpu);
    if (unique_fd fd = code ? open_counter(e, *code, {-1, cpu}) : unique_fd())
        counters.push_back(std::move(fd));
    else if (code)
        lacking.push_back(cpu);
    return counters;
}

void counter_set::open_event(const std::string& spec)
{
    encoded_event e = encode_event(parse_event(spec, false), system_);
    if (const pmu* owner = pmus_.find(e.codes.front().type); owner && owner->is_uncore() && !tasks_.empty())
        fail(
            "cannot count {}: its PMU serves the whole machine, and knows nothing of tasks; count it with -s",
            e.described.name);
    std::vector<i32> lacking = pmus_.cpus_without(e, cpus_);
    last_refusal_ = pmus_.explain_gap(e);
    const size_t first_row = rows_.size();
    for (const i32 unit : tasks_.empty() ? cpus_ : tasks_) {
        auto counters = tasks_.empty() ? open_for_cpu(e, unit, lacking) : open_for_task(e, unit, lacking);
        if (counters.empty())
            continue;
        if (plan_.separate || rows_.size() == first_row)
            rows_.push_back({spec, plan_.separate ? unit : -1});
        tallies_.push_back({rows_.size() - 1, tasks_.empty() || lacking.empty(), std::move(counters)});
    }
    if (rows_.size() == first_row)
        fail("cannot count {}: {}", e.described.name, last_refusal_);
    std::sort(lacking.begin(), lacking.end());
    lacking.erase(std::unique(lacking.begin(), lacking.end()), lacking.end());
    if (!lacking.empty())
        warnings_.push_back(
            strf("{} is not counted on {}: {}", e.described.name, name_cpus(lacking), pmus_.explain_gap(e)));
}

event_reading counter_set::read_news(tally& one) const
{
    event_reading now;
    for (const unique_fd& counter : one.counters) {
        const event_reading part = system_.perf().read(counter.get());
        now.count += part.count;
        now.running += part.running;
        now.enabled = std::max(now.enabled, part.enabled); // each is enabled wherever the task runs
    }
    if (now.enabled < one.last.enabled) // it could not be read
        return {};
    const event_reading before = std::exchange(one.last, now);
    event_reading news{now.count - before.count, now.enabled - before.enabled, now.running - before.running};
    // The task goes on between the readings of its counters.
    const bool is_rounding = one.counters.size() > 1 && news.running >= news.enabled - news.enabled / 1000;
    if (is_rounding)
        news.running = news.enabled;
    return news;
}

std::vector<count_row> counter_set::take()
{
    std::vector<count_row> rows = rows_;
    std::vector<event_reading> sums(rows.size());
    for (tally& one : tallies_) {
        event_reading news = read_news(one);
        if (one.may_be_scaled && news.running < news.enabled) {
            rows[one.row].is_scaled = true;
            const double factor =
                static_cast<double>(news.enabled) / static_cast<double>(std::max<u64>(news.running, 1));
            news.count = static_cast<u64>(static_cast<double>(news.count) * factor);
        }
        sums[one.row] += news;
    }
    for (size_t i = 0; i < rows.size(); ++i) {
        rows[i].count = sums[i].count;
        if (sums[i].enabled != 0)
            rows[i].percent_counted =
                100 * static_cast<double>(sums[i].running) / static_cast<double>(sums[i].enabled);
    }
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

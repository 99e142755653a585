#include "libpp/output/cost_notes.h"
#include "libpp/output/header.h"

namespace op {
namespace {

/// Less than this cannot change a verdict by much.
constexpr double percent_that_bends_cost = 0.5;

void add_shortfall(strings& causes, u64 missing, u64 whole, const std::string& what)
{
    const double percent = percent_of({.value = missing}, {.value = whole});
    if (percent >= percent_that_bends_cost)
        causes.push_back(strf("{:.1f}% of {}", percent, what));
}

strings causes_of_low_cost(const profile& side)
{
    const counters& trouble = side.data.samples.trouble;
    strings causes;
    const u64 lost = trouble[counter::lost_samples] + trouble[counter::shed_samples] +
                     trouble[counter::unstored_samples] + trouble[counter::hardware_drops];
    add_shortfall(causes, lost, lost + side.data.samples.total(), "its samples were lost");
    const u64 unsampled = trouble[counter::time_in_short_tasks] + trouble[counter::time_in_set_id_programs] +
                          trouble[counter::time_in_kernel] + trouble[counter::time_otherwise_unsampled];
    add_shortfall(causes, unsampled, trouble[counter::job_time], "its CPU time was not sampled");
    for (const counter_time& time : trouble.counter_times)
        add_shortfall(causes, time.wanted - std::min(time.wanted, time.counted), time.wanted,
                      strf("its time had no counter for {}", printable(time.event)));
    if (trouble[counter::throttles] != 0)
        causes.emplace_back("the kernel throttled its sampling");
    if (side.waits.of_idle_threads != 0)
        causes.emplace_back("the sleep of its idle threads is left out");
    return causes;
}

void add_doubts_about_side(const char* title, const cost_side& side, strings& doubts)
{
    if (const strings causes = causes_of_low_cost(side.sum); !causes.empty())
        doubts.push_back(strf("the {} cost is too low: {}", title, join(causes, ", and ")));
    for (const cost_run& run : side.runs) {
        if (run.sampled->has_session_faults)
            doubts.push_back(strf("the {} cost may be too low: a part of {} is damaged or was dropped", title,
                                  run.session));
        if (sum_of(run.sampled->totals).count == 0)
            doubts.push_back(
                strf("{} has no selected samples, and lowers the {} cost as a run that cost nothing",
                     run.session, title));
    }
}

std::string cpu_models_of(const profile& side)
{
    strings models;
    for (const recording_info* machine : distinct_cpus(side))
        models.push_back(printable(machine->cpu_name));
    std::ranges::sort(models);
    return join(models, ", ");
}

bool is_from_daemon(const profile& side)
{
    return side.data.recordings[0].recorded_by == recording_tool::oprofiled;
}

/// A daemon's session may hold a job, or just whatever ran meanwhile.
bool differ_in_length(const cost_sides& sides)
{
    const auto mean_time = [](const cost_side& side) {
        double time = 0;
        for (const cost_run& run : side.runs)
            time += static_cast<double>(run.sampled->data.sampled_time());
        return time / static_cast<double>(side.runs.size());
    };
    constexpr double like_lengths = 1.05;
    const double old_time = mean_time(sides.before);
    const double new_time = mean_time(sides.after);
    return std::max(old_time, new_time) > like_lengths * std::min(old_time, new_time);
}

} // namespace

strings doubts_about_costs(const cost_sides& sides)
{
    const profile& before = sides.before.sum;
    const profile& after = sides.after.sum;
    strings doubts;
    add_doubts_about_side("baseline's", sides.before, doubts);
    add_doubts_about_side("new", sides.after, doubts);
    for (size_t number = 0; number < after.events.size(); ++number) {
        const event& was = before.events[number].summary;
        const event& is = after.events[number].summary;
        if (was.kernel != is.kernel || was.user != is.user)
            doubts.push_back(
                strf("only one side sampled {} in {} code; record both as the same user, with the "
                     "same event",
                     printable(is.name), was.kernel != is.kernel ? "kernel" : "user"));
    }
    const std::string old_cpus = cpu_models_of(before);
    const std::string new_cpus = cpu_models_of(after);
    if (old_cpus != new_cpus && !old_cpus.empty() && !new_cpus.empty())
        doubts.push_back(strf("the sides ran on different CPUs ({} against {}); record both on one machine",
                              old_cpus, new_cpus));
    if (sides.equal_time == 0 && is_from_daemon(before) && is_from_daemon(after) && differ_in_length(sides))
        doubts.emplace_back(
            "the daemon recorded one side for longer; unless each holds the same job, compare "
            "equal time with a since: term inside the braces");
    if (sides.equal_time != 0 && shares_intervals(before.data.ids, after.data.ids))
        doubts.emplace_back(
            "some intervals are on both sides, which hides a part of any change; leave a gap "
            "between the two ranges of time that is as long as --flush-interval was, 10 s by default");
    return doubts;
}

} // namespace op

#include "libpp/output/cost_sides.h"

#include "libutil++/os/process.h"

namespace op {
namespace {

void weigh_by_time(cost_sides& sides, double (*time_of)(const session_contents&))
{
    for (cost_side* side : {&sides.before, &sides.after}) {
        for (cost_run& run : side->runs) {
            run.weight = std::max(time_of(run.sampled->data), 1.0);
            run.scale = static_cast<double>(sides.equal_time) / run.weight;
        }
    }
}

} // namespace

double cost_side::scale() const
{
    double total_weight = 0;
    for (const cost_run& run : runs)
        total_weight += run.weight;
    return runs[0].scale * runs[0].weight / total_weight; // that product is the same for all runs
}

void scale_to_equal_time(cost_sides& sides)
{
    i64 baseline_time = 0;
    for (const cost_run& run : sides.before.runs)
        baseline_time += run.sampled->data.sampled_time();
    sides.equal_time = baseline_time / static_cast<i64>(sides.before.runs.size());
    weigh_by_time(sides,
                  [](const session_contents& data) { return static_cast<double>(data.sampled_time()); });
}

void scale_to_device_hour(cost_sides& sides)
{
    sides.equal_time = 3600 * second;
    sides.is_per_device = true;
    weigh_by_time(sides, [](const session_contents& data) { return data.device_time(); });
}

u32 event_in_run(const profile& run, const report_event& wanted)
{
    const event& sought = wanted.summary;
    u32 found = no_index;
    int best_likeness = -1;
    for (u32 number = 0; number < run.events.size(); ++number) {
        const event& own = run.events[number].summary;
        if (folded_event_name(own.name) != folded_event_name(sought.name))
            continue;
        // A recording may sample one event in several ways.
        const int likeness = int{own.unit_mask == sought.unit_mask} + int{own.kernel == sought.kernel} +
                             int{own.user == sought.user} + int{own.count == sought.count};
        if (likeness > best_likeness) {
            best_likeness = likeness;
            found = number;
        }
    }
    return found;
}

} // namespace op

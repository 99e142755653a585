#include "libpp/commands/compared_side.h"

#include "libpp/select/wall.h"
#include "libutil++/base/error.h"

namespace op {
namespace {

bool was_recorded_with(const profile& run, const report_event& wanted)
{
    if (wanted.is_wall)
        return std::ranges::any_of(run.data.recordings, records_waits);
    const std::string name = folded_event_name(wanted.summary.name);
    return std::ranges::any_of(run.data.samples.events,
                               [&](const event& own) { return folded_event_name(own.name) == name; });
}

} // namespace

void compared_side::read_sum()
{
    sum = source.read_some();
}

void compared_side::read_sum_again()
{
    sum = source.read();
}

cost_side compared_side::read_runs()
{
    const std::vector<source_part> parts = source.parts();
    cost_side side{sum, {}, source.is_fleet() ? source.name() : ""};
    if (parts.size() == 1) {
        side.runs = {{&sum, printable(source.name())}};
        return side;
    }
    runs_.clear();
    for (const source_part& part : parts) {
        profile sampled = source.read_one(part);
        const auto is_selected = [&](const recording_info& info) {
            return source.spec().selects_device(complete_labels({}, info));
        };
        const bool is_outside_range = sampled.data.covered.empty() && !source.range().is_everything();
        const bool is_other_device = !source.is_fleet() && sampled.data.recordings.size() != 0 &&
                                     std::ranges::none_of(sampled.data.recordings, is_selected);
        if (is_outside_range || is_other_device)
            continue;
        const run& added = runs_.emplace_back(run{printable(part.name), std::move(sampled)});
        side.runs.push_back({&added.sampled, added.session});
    }
    if (side.runs.empty())
        fail("{} changed during the report; run it again", source.name());
    return side;
}

void compared_side::check_runs_are_alike() const
{
    if (source.is_fleet()) // whose devices need not be set up alike
        return;
    for (const run& one : runs_)
        for (const report_event& counted : sum.events)
            if (!was_recorded_with(one.sampled, counted))
                fail(
                    "{} holds no recording of {}, so it is no repeat of the other sessions; leave it out, or "
                    "choose another event with event:NAME",
                    one.session, counted.summary.name);
}

} // namespace op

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
    const strings& sessions = source.sessions();
    if (sessions.size() == 1)
        return {sum, {{&sum, printable(sessions[0])}}};
    runs_.clear();
    cost_side side{sum};
    for (const std::string& session : sessions) {
        profile sampled = source.read_one(session);
        const bool is_outside_range = sampled.data.covered.empty() && !source.range().is_everything();
        if (is_outside_range)
            continue;
        const run& added = runs_.emplace_back(run{printable(session), std::move(sampled)});
        side.runs.push_back({&added.sampled, added.session});
    }
    if (side.runs.empty())
        fail("{} changed during the report; run it again", join(sessions, ", "));
    return side;
}

void compared_side::check_runs_are_alike() const
{
    for (const run& one : runs_)
        for (const report_event& counted : sum.events)
            if (!was_recorded_with(one.sampled, counted))
                fail(
                    "{} holds no recording of {}, so it is no repeat of the other sessions; leave it out, or "
                    "choose another event with event:NAME",
                    one.session, counted.summary.name);
}

} // namespace op

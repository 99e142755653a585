#include "libpp/commands/advice.h"

#include "libpp/profile/events.h"
#include "libpp/profile/gaps.h"
#include "libpp/select/wall.h"
#include "libutil++/base/error.h"

namespace op {

const char* cure_by_tool::for_latest_in(const profile& sampled) const
{
    switch (recording_for_advice(sampled).recorded_by) {
    case recording_tool::oprofiled:
        return oprofiled;
    case recording_tool::operf:
        return operf;
    case recording_tool::perf:
        return perf;
    default:
        return unknown;
    }
}

std::string not_kept_apart_by(const profile& sampled, const char* axis)
{
    constexpr cure_by_tool cure{.oprofiled = "record again after opcontrol --separate=",
                                .operf = "record again with operf --separate-",
                                .perf = "import again with --separate-",
                                .unknown = "record again with --separate="};
    return strf("not kept apart by {}; {}{}", axis, cure.for_latest_in(sampled), axis);
}

std::optional<std::string> why_no_waits(const profile& sampled)
{
    if (std::ranges::any_of(sampled.data.recordings, records_waits))
        return std::nullopt;
    const bool is_from_daemon = recording_for_advice(sampled).recorded_by == recording_tool::oprofiled;
    return strf("no waiting time was recorded; record {} --wall",
                is_from_daemon ? "after opcontrol" : "with operf");
}

void warn_if_stackless(const profile& sampled)
{
    constexpr cure_by_tool cure{.oprofiled = "record after opcontrol --callgraph=64",
                                .operf = "record with operf -g",
                                .perf = "record with perf record -g or --call-graph dwarf",
                                .unknown = "record with operf -g or opcontrol --callgraph"};
    if (!sampled.has_stacks && sampled.data.samples.arcs.empty())
        warn(strf("the session holds no call stacks; {}", cure.for_latest_in(sampled)));
}

void warn_about_timer(const profile& sampled)
{
    constexpr u64 fewest_samples = 100;
    constexpr double least_percent = 25;
    tally all;
    tally in_kernel;
    for (size_t klass = 0; klass < sampled.classes.size(); ++klass) {
        if (!is_timer(sampled.event_of(sampled.classes[klass])))
            continue;
        all += sampled.totals[klass];
        for (const image_row& row : sampled.image_rows)
            if (sampled.image_of(row.binary).is_kernel_code())
                in_kernel += row.counts[klass];
    }
    if (in_kernel.count >= fewest_samples && percent_of(in_kernel, all) >= least_percent)
        warn(strf("{:.0f}% of the timer's samples are in kernel code; a timer cannot see code that masks "
                  "interrupts, whose time goes to the place that unmasks them",
                  percent_of(in_kernel, all)));
}

} // namespace op

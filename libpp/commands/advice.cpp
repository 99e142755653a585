#include "libpp/commands/advice.h"

#include "libop/session/manifest_file.h"
#include "libop/session/session_dir.h"
#include "libpp/profile/events.h"
#include "libpp/select/sessions.h"
#include "libutil++/base/error.h"

namespace op {
namespace {

/// The advice for one purpose, for each tool. Sessions of OProfile and of the first release name no tool.
struct cures {
    const char *oprofiled, *operf, *perf, *unknown;

    const char* for_latest_in(const profile& p) const
    {
        const std::vector<recording_info>& all = p.data.recordings.values();
        switch (all.empty() ? recording_tool::unknown : all.back().recorded_by) {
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
};

/// Empty for a session of OProfile's.
manifest manifest_of(const std::string& session)
{
    if (holds_oprofile_session(session))
        return {};
    strings damage; // reading the samples has reported it
    const folder opened = folder::open(session);
    return load_manifest(opened, read_manifest_bytes(opened), damage);
}

bool holds_samples(const std::string& session)
{
    const std::vector<segment_entry> segments = manifest_of(session).segments;
    return std::any_of(segments.begin(), segments.end(), [](auto& one) { return one.samples != 0; });
}

std::string cure_for_empty_session(const profile& p, const std::string& session)
{
    if (const u64 filtered = p.data.samples.trouble[counter::filtered_samples])
        return strf("all {} were outside the --image filter, so record with a wider one", filtered);
    if (p.data.samples.trouble.has_unsampled_time())
        return "the job's time went unsampled, as said above";
    const recording_tool tool = manifest_of(session).info.recorded_by;
    if (is_being_recorded(session))
        return tool == recording_tool::operf
                   ? "operf is still recording; wait until it ends, or give it a shorter --flush-interval"
                   : "run a load while the daemon samples, and then opcontrol --dump";
    if (tool == recording_tool::operf)
        return "the run was shorter than one period of its event; run for longer, or lower the count in "
               "--events";
    return "record again while a load runs, for longer or with a lower count for the event";
}

std::string why_none_match(const profile& p, const specification& spec, const std::string& place)
{
    strings terms;
    for (const std::string& word : spec.words)
        if (!lower(word).starts_with("archive:") && !lower(word).starts_with("session:") &&
            !lower(word).starts_with("session-exclude:"))
            terms.push_back(word);
    if (terms.empty())
        return strf("no samples in {} are in an application's own image; leave out --exclude-dependent",
                    place);
    const std::string no_match = strf("no samples in {} match '{}'", place, join(terms, " "));
    const auto lacks = [&](auto is_kept_apart) {
        return std::none_of(p.data.samples.contexts.begin(), p.data.samples.contexts.end(), is_kept_apart);
    };
    const bool by_thread = !spec.tids.empty() || !spec.tgids.empty();
    const char* missing = nullptr;
    if (!spec.cpus.empty() && lacks([](const context& c) { return c.cpu >= 0; }))
        missing = "cpu";
    else if (by_thread && lacks([](const context& c) { return c.tid >= 0 || c.tgid >= 0; }))
        missing = "thread";
    else if (!spec.cgroups.empty() && lacks([](const context& c) { return !c.cgroup.empty(); }))
        missing = "cgroup";
    if (!missing)
        return no_match + "; run opreport without it to see what there is";
    constexpr cures separating{
        "record again after opcontrol --separate=", "record again with operf --separate-",
        "import again with --separate-", "record again with --separate="};
    return strf("{}, since they were not kept apart by {}; {}{}", no_match, missing,
                separating.for_latest_in(p), missing);
}

} // namespace

std::string why_empty(const profile& p, const specification& spec, const time_range& range,
                      const strings& sessions)
{
    const std::string place = join(sessions, ", ");
    if (p.idle_samples != 0)
        return strf("{} holds only {} idle samples; run a load while sampling, or add --include-idle", place,
                    p.idle_samples);
    if (!p.classes.empty())
        return "no sampled symbol is left by -i and -e; opreport -l lists the symbols";
    if (p.data.samples.total() != 0)
        return why_none_match(p, spec, place);
    if (!range.is_everything() && std::any_of(sessions.begin(), sessions.end(), holds_samples))
        return strf("{} has no samples in that time; widen --since and --until", place);
    return strf("{} holds no samples; {}", place, cure_for_empty_session(p, sessions.back()));
}

void warn_if_stackless(const profile& p)
{
    constexpr cures stacks{"record after opcontrol --callgraph=64", "record with operf -g",
                           "record with perf record -g or --call-graph dwarf",
                           "record with operf -g or opcontrol --callgraph"};
    if (p.data.samples.stack_counts.empty() && p.data.samples.arcs.empty())
        warn(strf("the session holds no call stacks; {}", stacks.for_latest_in(p)));
}

void warn_about_timer(const profile& p)
{
    constexpr u64 fewest_samples = 100;
    constexpr double least_percent = 25;
    tally all, in_kernel;
    for (size_t klass = 0; klass < p.classes.size(); ++klass) {
        if (!is_timer(p.event_of(p.classes[klass])))
            continue;
        all += p.totals[klass];
        for (const image_row& row : p.image_rows)
            if (p.data.samples.images[p.binaries[row.binary].image].image.is_kernel_code())
                in_kernel += row.counts[klass];
    }
    if (in_kernel.count >= fewest_samples && percent_of(in_kernel, all) >= least_percent)
        warn(strf("{:.0f}% of the timer's samples are in kernel code; a timer cannot see code that masks "
                  "interrupts, whose time goes to the place that unmasks them",
                  percent_of(in_kernel, all)));
}

} // namespace op

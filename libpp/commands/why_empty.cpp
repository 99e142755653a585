#include "libpp/commands/why_empty.h"

#include "libop/session/manifest_file.h"
#include "libop/session/session_dir.h"
#include "libpp/commands/advice.h"
#include "libpp/commands/label_advice.h"
#include "libpp/commands/recorded_labels.h"
#include "libpp/select/sessions.h"
#include "libpp/select/wall.h"

namespace op {
namespace {

/// Empty for a session of OProfile's.
manifest manifest_of(const std::string& session)
{
    if (holds_oprofile_session(session))
        return {};
    strings damage; // reading the samples has reported it
    const folder opened = open_session(session);
    return load_manifest(opened, read_manifest_bytes(opened), damage);
}

bool holds_samples(const std::string& session)
{
    return std::ranges::any_of(manifest_of(session).segments,
                               [](const segment_entry& segment) { return segment.samples != 0; });
}

std::string cure_for_empty_session(const profile& sampled, const std::string& session)
{
    const counters& trouble = sampled.data.samples.trouble;
    if (trouble[counter::filtered_samples] != 0)
        return strf("all {} were outside the --image filter, so record with a wider one",
                    trouble[counter::filtered_samples]);
    if (trouble.has_unsampled_time())
        return "the job's time went unsampled, as said above";
    const bool is_from_operf = manifest_of(session).info.recorded_by == recording_tool::operf;
    if (is_being_recorded(session)) {
        if (is_from_operf)
            return "operf is still recording; wait until it ends, or give it a shorter --flush-interval";
        return "run a load while the daemon samples, and then opcontrol --dump";
    }
    if (is_from_operf)
        return "the run was shorter than one period of its event; run for longer, or lower the count in "
               "--events";
    return "record again while a load runs, for longer or with a lower count for the event";
}

/// The terms that select samples, and not sessions or times.
strings terms_that_select_samples(const specification& spec)
{
    strings terms;
    for (const std::string& word : spec.words) {
        const std::string term = lower(word);
        const bool names_sessions = term.starts_with("archive:") || term.starts_with("session:") ||
                                    term.starts_with("session-exclude:") ||
                                    (term.starts_with("fleet:") && !spec.fleet.empty());
        const bool names_time = (term.starts_with("since:") && !spec.since.empty()) ||
                                (term.starts_with("until:") && !spec.until.empty());
        if (!names_sessions && !names_time)
            terms.push_back(word);
    }
    return terms;
}

/// The word for --separate, if the specification selects by something that was not kept apart; otherwise
/// null.
const char* unseparated_axis(const profile& sampled, const specification& spec)
{
    const auto lacks = [&](std::string_view key) { return !is_label_recorded(sampled, key); };
    const bool selects_threads = !spec.tids.empty() || !spec.tgids.empty();
    if (!spec.cpus.empty() && lacks(label_key::cpu))
        return "cpu";
    if (selects_threads && lacks(label_key::tid) && lacks(label_key::tgid))
        return "thread";
    if (!spec.cgroups.empty() && lacks(label_key::cgroup))
        return "cgroup";
    return nullptr;
}

std::string why_none_match(const profile& sampled, const specification& spec, const std::string& place)
{
    const strings terms = terms_that_select_samples(spec);
    if (terms.empty())
        return strf("no samples in {} are in an application's own image; leave out --exclude-dependent",
                    place);
    const std::string no_match = strf("no samples in {} match '{}'", place, join(terms, " "));
    const bool asks_for_waits = spec.names_wall() || std::ranges::count(spec.events, off_cpu_event_name) != 0;
    if (const std::optional<std::string> cause = why_no_waits(sampled); cause && asks_for_waits)
        return strf("{}: {}", no_match, *cause);
    if (const std::optional<std::string> cause = why_no_label_matches(sampled, spec))
        return strf("{}: {}", no_match, *cause);
    if (const char* axis = unseparated_axis(sampled, spec))
        return strf("{}, since they were {}", no_match, not_kept_apart_by(sampled, axis));
    for (const std::string& name : spec.images)
        if (name.find('=') != std::string::npos)
            return strf("{}; to select by a label, write label:{}", no_match, name);
    return no_match + "; run opreport without it to see what there is";
}

} // namespace

std::string why_empty(const profile& sampled, const specification& spec, const time_range& range,
                      const strings& sessions)
{
    const std::string place = join(sessions, ", ");
    if (sampled.idle_samples != 0)
        return strf("{} holds only {} idle samples; run a load while sampling, or add --include-idle", place,
                    sampled.idle_samples);
    const bool specification_selects_some = !sampled.classes.empty();
    if (specification_selects_some)
        return "no sampled symbol is left by -i and -e; opreport -l lists the symbols";
    if (sampled.data.samples.total() != 0)
        return why_none_match(sampled, spec, place);
    if (!range.is_everything() && std::ranges::any_of(sessions, holds_samples))
        return strf("{} has no samples in that time; widen {}", place,
                    spec.names_times() ? "since: and until:" : "--since and --until");
    return strf("{} holds no samples; {}", place, cure_for_empty_session(sampled, sessions.back()));
}

} // namespace op

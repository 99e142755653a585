#include "libpp/commands/recorded_labels.h"

#include "libpp/commands/advice.h"

#include <set>

namespace op {
namespace {

/// The labels that today's collectors always record, and those of format 1 did not.
bool is_new_in_format_2(std::string_view key)
{
    return key == label_key::thread || key == label_key::user || key == label_key::cgroup ||
           key == label_key::container;
}

bool is_from_before_labels(const profile& sampled, const loaded_context& origin)
{
    return sampled.data.recordings[origin.recording].predates_labels;
}

std::string why_always_recorded_label_is_missing(const profile& sampled, const std::string& key)
{
    const auto is_old = [&](const loaded_context& origin) { return is_from_before_labels(sampled, origin); };
    if (std::ranges::any_of(sampled.data.samples.contexts, is_old))
        return newer_collector_cure;
    const char* const ended_too_soon =
        "it is read from /proc, and the processes had ended by then; let them run longer";
    const cure_by_tool cure{.oprofiled = ended_too_soon,
                            .operf = ended_too_soon,
                            .perf = key == label_key::user
                                        ? "perf.data names no users, so record with operf"
                                        : "the imported recording lacks it, so record with operf",
                            .unknown = newer_collector_cure};
    return cure.for_latest_in(sampled);
}

std::string cause_of_missing_label(const profile& sampled, const std::string& key)
{
    if (key == label_key::cpu)
        return "samples were " + not_kept_apart_by(sampled, "cpu");
    if (key == label_key::tid || key == label_key::tgid)
        return "samples were " + not_kept_apart_by(sampled, "thread");
    if (key == label_key::command)
        return "a command line may hold secrets, so it is recorded only with --record-command, and only for "
               "processes that run for over 40 ms";
    if (key == label_key::container && is_label_recorded(sampled, label_key::cgroup))
        return "no sampled process ran in a container; --by=cgroup shows where they ran";
    if (key == label_key::state || key == label_key::waker)
        return why_no_waits(sampled).value_or("no wait was seen to have it; the kernel tells states and "
                                              "wakers only to root, so record as root");
    if (key == "pid")
        return "a process's id is the label tgid, which --separate=thread records";
    if (!is_new_in_format_2(key))
        return strf("the labels here are {}; add others with --label=KEY=VALUE when recording",
                    join(recorded_keys(sampled), ", "));
    return why_always_recorded_label_is_missing(sampled, key);
}

} // namespace

u64 samples_where(const profile& sampled, const std::function<bool(const loaded_context&)>& is_counted)
{
    u64 samples = 0;
    for (u32 number = 0; number < sampled.context_samples.size(); ++number)
        if (is_counted(sampled.data.samples.contexts[number]))
            samples += sampled.context_samples[number];
    return samples;
}

strings recorded_keys(const profile& sampled)
{
    std::set<std::string_view> keys;
    for (const loaded_context& origin : sampled.data.samples.contexts)
        for (const label& one : origin.labels.list())
            keys.insert(one.key);
    return {keys.begin(), keys.end()};
}

bool is_label_recorded(const profile& sampled, std::string_view key)
{
    return std::ranges::any_of(sampled.data.samples.contexts,
                               [&](const loaded_context& origin) { return origin.labels.has(key); });
}

std::string why_unrecorded(const profile& sampled, const std::string& key)
{
    return strf("no sample has the label {}: {}", key, cause_of_missing_label(sampled, key));
}

u64 samples_too_old_for(const profile& sampled, const std::string& key, const specification& spec)
{
    if (!is_new_in_format_2(key))
        return 0;
    const std::string_view stored_key = key == label_key::container ? label_key::cgroup : key;
    return samples_where(sampled, [&](const loaded_context& origin) {
        const bool is_in_report = !origin.is_idle() && spec.selects_labels(origin.labels);
        return is_in_report && is_from_before_labels(sampled, origin) && !origin.labels.has(stored_key);
    });
}

} // namespace op

#include "libpp/fleet/label_plan.h"

#include "libpp/fleet/row_choice.h"
#include "libpp/select/wall.h"

namespace op {

label_plan::label_plan(const specification& spec, const profile_options& options,
                       const label_values& device_labels)
    : spec_(spec), options_(options), device_keys_(device_labels.keys_with_at_most(
                                          options.all_labels ? row_choice::most_device_label_values : 1))
{
    for (const auto& [key, values] : device_labels.by_key())
        if (is_asked_for(key))
            device_keys_.insert(key);
}

void label_plan::see_task_labels(const label_values& task_labels)
{
    if (options_.all_labels)
        shown_task_keys_ = task_labels.keys_with_at_most(most_task_label_values);
}

bool label_plan::is_in_a_term(std::string_view key) const
{
    return std::ranges::count(spec_.labels, key, &label_term::key) != 0;
}

/// An output that shows every label must not show a stand-in.
bool label_plan::is_asked_for(std::string_view key) const
{
    return std::ranges::count(options_.group_keys, key) != 0 || (options_.all_labels && is_in_a_term(key));
}

bool label_plan::keeps_task_label(std::string_view key, const recording_info& recording) const
{
    if (is_asked_for(key) || shown_task_keys_.contains(std::string(key)))
        return true;
    if (key == label_key::thread) // idle threads are found by their names
        return records_waits(recording) && recording.is_system_wide;
    if (key == label_key::cgroup)
        return !spec_.cgroups.empty() || (recording.separate_cgroup && !options_.merge_cgroup);
    if (key == label_key::cpu)
        return !spec_.cpus.empty() || !options_.merge_cpu;
    if (key == label_key::tgid)
        return !spec_.tgids.empty() || !options_.merge_tgid;
    if (key == label_key::tid)
        return !spec_.tids.empty() || !options_.merge_tid;
    return key == label_key::executable || key == label_key::process || key == label_key::idle ||
           key == label_key::state;
}

/// The report warns of samples whose value was folded, since that might have matched.
bool label_plan::is_needed(const label_set& labels) const
{
    return std::ranges::all_of(spec_.labels, [&](const label_term& term) {
        return term.holds_for(labels) || labels[term.key] == folded_label_value;
    });
}

label_set label_plan::reduce(const label_set& labels, const recording_info& recording)
{
    label_set reduced = labels;
    for (const label& one : labels.list()) {
        const std::string key(one.key);
        const bool is_kept =
            is_device_label(key) ? device_keys_.contains(key) : keeps_task_label(key, recording);
        if (is_kept || (is_in_a_term(key) && one.value == folded_label_value))
            continue;
        reduced.set(key, is_in_a_term(key)
                             ? std::string_view(stand_ins_.try_emplace(key, one.value).first->second)
                             : summed_label_value);
    }
    return reduced;
}

} // namespace op

#include "libpp/profile/context_choice.h"

#include "libpp/profile/idle_threads.h"

namespace op {
namespace {

context_choice contexts_with_wanted_labels(profile& sampled, const sample_selection& selection,
                                           const profile_options& options)
{
    const interner<loaded_context>& contexts = sampled.data.samples.contexts;
    context_choice chosen{.is_eligible = std::vector<bool>(contexts.size())};
    for (u32 number = 0; number < contexts.size(); ++number) {
        if (!selection.selects_labels_of(number))
            continue;
        const u64 samples = sampled.context_samples[number];
        const bool is_hidden_idle_time = contexts[number].is_idle() && !options.include_idle;
        chosen.is_eligible[number] = !is_hidden_idle_time;
        if (samples == 0)
            continue;
        sampled.data.selected_recordings.insert(contexts[number].recording);
        if (is_hidden_idle_time)
            sampled.idle_samples += samples;
        else
            chosen.counted.push_back(number);
    }
    return chosen;
}

/// Leaves out the marked contexts, unless no other has samples. Returns how much of `selected` that was.
tally leave_out_unless_all(context_choice& chosen, const std::vector<bool>& is_unwanted,
                           const std::vector<tally>& selected)
{
    const auto is_left_out = [&](u32 number) { return is_unwanted[number]; };
    tally left_out;
    if (std::ranges::all_of(chosen.counted, is_left_out))
        return left_out;
    for (const u32 number : chosen.counted) {
        if (is_left_out(number)) {
            left_out += selected[number];
            chosen.is_eligible[number] = false;
        }
    }
    std::erase_if(chosen.counted, is_left_out);
    return left_out;
}

bool hides_idle_threads(const specification& spec, const profile_options& options)
{
    const bool names_what_it_wants =
        spec.names_a_subject() || !options.group_keys.empty() || !options.include_symbols.empty();
    return !options.include_idle && !names_what_it_wants;
}

} // namespace

context_choice choose_contexts(profile& sampled, const sample_selection& selection,
                               const profile_options& options)
{
    const std::vector<tally> selected = selection.samples_by_context();
    for (const tally& amount : selected)
        sampled.context_samples.push_back(amount.count);
    context_choice chosen = contexts_with_wanted_labels(sampled, selection, options);

    const specification& spec = selection.spec();
    if (hides_idle_threads(spec, options)) {
        const std::vector<bool> is_idle_sleep = find_idle_sleep(sampled.data, selection.wall_contexts());
        sampled.waits.of_idle_threads = leave_out_unless_all(chosen, is_idle_sleep, selected).value;
    }
    const bool takes_only_wall =
        options.wall == wall_use::alone && spec.events.empty() && spec.selects_all_of_wall();
    if (takes_only_wall) {
        std::vector<bool> is_other = selection.wall_contexts();
        is_other.flip();
        sampled.samples_beside_wall = leave_out_unless_all(chosen, is_other, selected).count;
    }
    return chosen;
}

} // namespace op

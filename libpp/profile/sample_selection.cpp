#include "libpp/profile/sample_selection.h"

#include "libpp/select/wall.h"

namespace op {

sample_selection::sample_selection(const profile& sampled, const specification& spec,
                                   const profile_options& options)
    : sampled_(sampled), samples_(sampled.data.samples), spec_(spec), options_(options),
      wall_contexts_(wall_contexts_of(sampled.data)), counted_places_(samples_)
{
    for (u32 number = 0; number < samples_.contexts.size(); ++number) {
        const loaded_context& origin = samples_.contexts[number];
        is_context_selected_.push_back(
            spec.selects_context(origin, samples_.events[origin.event], wall_contexts_[number]));
    }
    if (options.stacks)
        counted_places_.find_exceptions();
    const bool names_images = !spec.images.empty() || !spec.libraries.empty();
    if (spec.selects_by_callers && names_images)
        find_named_callers();
}

bool sample_selection::selects_labels_of(u32 context_number) const
{
    return spec_.selects_labels(samples_.contexts[context_number].labels);
}

bool sample_selection::selects(u32 context_number, u32 image_number) const
{
    if (!is_context_selected_[context_number])
        return false;
    const loaded_context& origin = samples_.contexts[context_number];
    const image& holder = samples_.images[image_number].image;
    // Stacks belong to a process, so its name selects all of them, however its libraries are shown.
    const bool shows_stacks =
        options_.stacks && sampled_.data.recordings[origin.recording].callgraph_depth != 0;
    const std::string_view app =
        shows_stacks && !origin.app().empty() ? origin.app() : app_path(origin, holder);
    return spec_.selects_image(app, holder) && passes_exclude_dependent(origin, holder);
}

bool sample_selection::selects_only_by_caller(const count_table::entry& stack) const
{
    const u32 context_number = stack.context;
    const auto node = static_cast<u32>(stack.place);
    if (named_callers_.empty() || named_callers_[node] == no_index)
        return false;
    const u32 own_image = counted_place_of(stack).image;
    if (selects(context_number, own_image) || !selects(context_number, named_callers_[node]))
        return false;
    const image& holder = samples_.images[own_image].image;
    return !spec_.excludes(holder) && passes_exclude_dependent(samples_.contexts[context_number], holder);
}

std::vector<tally> sample_selection::samples_by_context() const
{
    std::vector<tally> selected(samples_.contexts.size());
    for (u32 image_number = 0; image_number < samples_.images.size(); ++image_number) {
        u32 current_context = no_index; // the entries are sorted by context, so each is judged once
        bool is_selected = false;
        for (const count_table::entry& entry : samples_.images[image_number].counts.entries()) {
            if (entry.context != current_context) {
                current_context = entry.context;
                is_selected = selects(current_context, image_number);
            }
            if (is_selected)
                selected[entry.context] += entry.amount;
        }
    }
    if (!named_callers_.empty())
        for (const count_table::entry& entry : samples_.stack_counts.entries())
            if (selects_only_by_caller(entry))
                selected[entry.context] += entry.amount;
    return selected;
}

/// The application that samples stand under: their process's, or else the image itself.
std::string_view sample_selection::app_path(const loaded_context& origin, const image& holder) const
{
    const std::string_view app = sampled_.separating_app(origin, holder);
    return app.empty() ? std::string_view(holder.name) : app;
}

bool sample_selection::passes_exclude_dependent(const loaded_context& origin, const image& holder) const
{
    return !options_.exclude_dependent || app_path(origin, holder) == holder.name;
}

void sample_selection::find_named_callers()
{
    std::vector<bool> is_named;
    for (const image_samples& one : samples_.images)
        is_named.push_back(one.image.kind != image_kind::truncated && spec_.names(one.image));
    named_callers_.assign(samples_.stacks.size(), no_index);
    for (u32 node = 1; node < samples_.stacks.size(); ++node) { // parents come before their children
        const u32 image_number = samples_.frames[samples_.stacks[node].label].image;
        named_callers_[node] =
            is_named[image_number] ? image_number : named_callers_[samples_.stacks[node].parent];
    }
}

} // namespace op

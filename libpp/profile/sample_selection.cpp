#include "libpp/profile/sample_selection.h"

namespace op {

sample_selection::sample_selection(const profile& sampled, const specification& spec,
                                   const profile_options& options)
    : sampled_(sampled), samples_(sampled.data.samples), spec_(spec), options_(options)
{
    for (const loaded_context& origin : samples_.contexts)
        is_context_selected_.push_back(spec.selects_context(origin, samples_.events[origin.event]));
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

bool sample_selection::selects_only_by_caller(u32 context_number, u32 node) const
{
    if (named_callers_.empty() || named_callers_[node] == no_index)
        return false;
    const u32 leaf_image = samples_.frames[samples_.stacks[node].label].image;
    if (selects(context_number, leaf_image) || !selects(context_number, named_callers_[node]))
        return false;
    const image& holder = samples_.images[leaf_image].image;
    return !spec_.excludes(holder) && passes_exclude_dependent(samples_.contexts[context_number], holder);
}

std::vector<u64> sample_selection::samples_by_context() const
{
    std::vector<u64> selected(samples_.contexts.size());
    for (u32 image_number = 0; image_number < samples_.images.size(); ++image_number) {
        u32 current_context = no_index; // the entries are sorted by context, so each is judged once
        bool is_selected = false;
        for (const count_table::entry& entry : samples_.images[image_number].counts.entries()) {
            if (entry.context != current_context) {
                current_context = entry.context;
                is_selected = selects(current_context, image_number);
            }
            if (is_selected)
                selected[entry.context] += entry.amount.count;
        }
    }
    if (!named_callers_.empty())
        for (const count_table::entry& entry : samples_.stack_counts.entries())
            if (selects_only_by_caller(entry.context, static_cast<u32>(entry.place)))
                selected[entry.context] += entry.amount.count;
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

#include "libpp/profile/sample_selection.h"

namespace op {

sample_selection::sample_selection(profile& p, const specification& spec, const profile_options& options)
    : p_(p), samples_(p.data.samples), spec_(spec), options_(options)
{
    if (spec.selects_by_callers && !(spec.images.empty() && spec.libraries.empty()))
        find_named_callers();
    find_classes();
}

u32 sample_selection::class_in(u32 context_number, u32 image) const
{
    return classes_[context_number] != no_index && is_selected(context_number, image)
               ? classes_[context_number]
               : no_index;
}

u32 sample_selection::class_by_caller(u32 context_number, u32 node) const
{
    return is_selected_by_caller(context_number, node) ? classes_[context_number] : no_index;
}

sample_class sample_selection::class_of(const loaded_context& c) const
{
    const event& e = samples_.events[c.event];
    u32 first_alike = 0;
    for (; first_alike < c.event; ++first_alike)
        if (const event& other = samples_.events[first_alike];
            folded_event_name(other.name) == folded_event_name(e.name) && other.count == e.count &&
            other.weighted == e.weighted &&
            (options_.merge_unit_mask ||
             (other.unit_mask == e.unit_mask && other.mask_name == e.mask_name)) &&
            other.kernel == e.kernel && other.user == e.user)
            break;
    const bool by_cgroup = p_.data.recordings[c.recording].separate_cgroup && !options_.merge_cgroup;
    return {first_alike, options_.merge_tgid ? -1 : c.tgid(), options_.merge_tid ? -1 : c.tid(),
            options_.merge_cpu ? -1 : c.cpu(), by_cgroup ? printable(c.labels[label_key::cgroup]) : ""};
}

/// The application that samples stand under: their process's, or else the image itself.
std::string_view sample_selection::app_path(const loaded_context& c, const image& holder) const
{
    const std::string_view app = p_.separating_app(c, holder);
    return app.empty() ? holder.name : app;
}

bool sample_selection::is_selected(u32 context_number, u32 image) const
{
    const loaded_context& c = samples_.contexts[context_number];
    const op::image& holder = samples_.images[image].image;
    // Stacks belong to a process, so its name selects all of them, however its libraries are shown.
    const std::string_view app =
        options_.stacks && !c.app().empty() && p_.data.recordings[c.recording].callgraph_depth != 0
            ? c.app()
            : app_path(c, holder);
    return spec_.selects(c, samples_.events[c.event]) && spec_.selects(std::string(app), holder) &&
           passes_exclude_dependent(c, holder);
}

bool sample_selection::passes_exclude_dependent(const loaded_context& c, const image& holder) const
{
    return !options_.exclude_dependent || app_path(c, holder) == holder.name;
}

bool sample_selection::is_selected_by_caller(u32 context_number, u32 node) const
{
    if (named_callers_.empty() || named_callers_[node] == no_index)
        return false;
    const u32 leaf = samples_.frames[samples_.stacks[node].label].image;
    const image& holder = samples_.images[leaf].image;
    return !is_selected(context_number, leaf) && is_selected(context_number, named_callers_[node]) &&
           !spec_.excludes(holder) && passes_exclude_dependent(samples_.contexts[context_number], holder);
}

void sample_selection::find_named_callers()
{
    std::vector<bool> is_named;
    for (const image_samples& one : samples_.images)
        is_named.push_back(one.image.kind != image_kind::truncated && spec_.names(one.image));
    named_callers_.assign(samples_.stacks.size(), no_index);
    for (u32 node = 1; node < samples_.stacks.size(); ++node) {
        const u32 image = samples_.frames[samples_.stacks[node].label].image;
        named_callers_[node] = is_named[image] ? image : named_callers_[samples_.stacks[node].parent];
    }
}

void sample_selection::find_classes()
{
    std::vector<u64> selected(samples_.contexts.size()); // samples, by context
    for (u32 image = 0; image < samples_.images.size(); ++image) {
        u32 last = no_index;
        bool is_wanted = false;
        for (const auto& entry : samples_.images[image].counts.entries()) {
            if (std::exchange(last, entry.context) != entry.context)
                is_wanted = is_selected(entry.context, image);
            if (is_wanted)
                selected[entry.context] += entry.amount.count;
        }
    }
    if (!named_callers_.empty())
        for (const auto& entry : samples_.stack_counts.entries())
            if (is_selected_by_caller(entry.context, static_cast<u32>(entry.place)))
                selected[entry.context] += entry.amount.count;

    std::map<sample_class, u32> numbers;
    for (u32 number = 0; number < selected.size(); ++number) {
        const loaded_context& c = samples_.contexts[number];
        if (selected[number] == 0)
            continue;
        p_.data.selected_recordings.insert(c.recording);
        if (c.is_idle() && !options_.include_idle)
            p_.idle_samples += selected[number];
        else
            numbers.try_emplace(class_of(c));
    }
    for (auto& [klass, number] : numbers) {
        number = static_cast<u32>(p_.classes.size());
        p_.classes.push_back(klass);
    }
    p_.totals.resize(p_.classes.size());
    for (const loaded_context& c : samples_.contexts) {
        const auto found = numbers.find(class_of(c));
        classes_.push_back(found == numbers.end() || (c.is_idle() && !options_.include_idle) ? no_index
                                                                                             : found->second);
    }
}

} // namespace op

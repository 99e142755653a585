#include "libpp/resolve/sample_selection.h"

namespace op {

sample_selection::sample_selection(profile& p, const specification& spec, const profile_options& options)
    : p_(p), samples_(p.data.samples), spec_(spec), options_(options)
{
    find_classes();
}

u32 sample_selection::class_in(u32 context_number, u32 image) const
{
    return classes_[context_number] != no_index && is_selected(context_number, image)
               ? classes_[context_number]
               : no_index;
}

sample_class sample_selection::class_of(const context& c) const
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
    return {first_alike, options_.merge_tgid ? -1 : c.tgid, options_.merge_tid ? -1 : c.tid,
            options_.merge_cpu ? -1 : c.cpu, options_.merge_cgroup ? "" : printable(c.cgroup)};
}

/// The application that samples stand under: their process's, or else the image itself.
const std::string& sample_selection::app_path(const context& c, const image& holder) const
{
    const std::string* app = p_.separating_app(c, holder);
    return app ? *app : holder.name;
}

bool sample_selection::is_selected(u32 context_number, u32 image) const
{
    const context& c = samples_.contexts[context_number];
    const op::image& holder = samples_.images[image].image;
    // Stacks belong to a process, so its name selects all of them, however its libraries are shown.
    const std::string& app =
        options_.stacks && !c.app.empty() && p_.data.recordings[c.recording].callgraph_depth != 0
            ? c.app
            : app_path(c, holder);
    return spec_.selects(c, samples_.events[c.event]) && spec_.selects(app, holder) &&
           (!options_.exclude_dependent || app_path(c, holder) == holder.name);
}

void sample_selection::find_classes()
{
    std::map<sample_class, u32> numbers;
    for (u32 image = 0; image < samples_.images.size(); ++image) {
        u32 last = no_index;
        bool selected = false;
        for (const auto& entry : samples_.images[image].counts.entries()) {
            const context& c = samples_.contexts[entry.context];
            if (std::exchange(last, entry.context) != entry.context &&
                (selected = is_selected(entry.context, image)) && (!c.idle || options_.include_idle))
                numbers.try_emplace(class_of(c));
            if (selected && c.idle && !options_.include_idle)
                p_.idle_samples += entry.amount.count;
        }
    }
    for (auto& [klass, number] : numbers) {
        number = static_cast<u32>(p_.classes.size());
        p_.classes.push_back(klass);
    }
    p_.totals.resize(p_.classes.size());
    for (const context& c : samples_.contexts) {
        const auto found = numbers.find(class_of(c));
        classes_.push_back(found == numbers.end() || (c.idle && !options_.include_idle) ? no_index
                                                                                        : found->second);
    }
}

} // namespace op

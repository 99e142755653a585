#include "libpp/select/specification.h"

#include "libpp/select/wall.h"
#include "libutil++/proc/modules.h"

namespace op {
namespace {

/// An empty list selects everything.
template <typename List, typename Test>
bool list_allows(const List& list, Test matches)
{
    return list.empty() || std::ranges::any_of(list, matches);
}

bool numbers_allow(const std::vector<i32>& wanted, i32 number)
{
    return list_allows(wanted, [&](i32 one) { return one == specification::any_number || one == number; });
}

bool names_event(const std::string& pattern, const event& counted)
{
    const std::string wanted = folded_event_name(pattern);
    const std::string own = folded_event_name(counted.name);
    return glob_matches(wanted, own) || wanted == strf("{}:{}", own, sides_of(counted));
}

bool allows_event(const strings& patterns, const event& counted)
{
    return list_allows(patterns, [&](const std::string& pattern) { return names_event(pattern, counted); });
}

bool names_unit_mask(const std::string& mask, const event& counted)
{
    return parse_number(mask) == counted.unit_mask || lower(mask) == lower(counted.mask_name);
}

/// A path also names the cgroups below it, and may lack its first slash. A base name will do too.
bool names_cgroup(const std::string& pattern, const std::string& cgroup)
{
    const bool is_whole_path = pattern.starts_with('/') || pattern.starts_with('*');
    const std::string path = is_whole_path ? pattern : "/" + pattern;
    return glob_matches(path, cgroup) || glob_matches(path + "/*", cgroup) ||
           glob_matches(pattern, std::string(base_name(cgroup)));
}

bool any_names_image(const strings& patterns, const image& holder)
{
    return std::ranges::any_of(
        patterns, [&](const std::string& pattern) { return names_image(pattern, holder.name, holder.kind); });
}

} // namespace

const char* sides_of(const event& counted)
{
    if (!counted.kernel)
        return "u";
    return counted.user ? "uk" : "k";
}

bool names_image(const std::string& pattern, const std::string& path, image_kind kind)
{
    const bool is_bare_name = pattern.find('/') == std::string::npos;
    if (glob_matches(pattern, path))
        return true;
    if (is_bare_name && glob_matches(pattern, std::string(base_name(path))))
        return true;
    if (kind == image_kind::kernel)
        return pattern == "vmlinux" || pattern == "kernel";
    const bool may_name_module = is_bare_name || is_module_file(pattern);
    if (kind != image_kind::module || !may_name_module)
        return false;
    return glob_matches(module_name_of(pattern), module_name_of(path)) || pattern == strf("[{}]", path);
}

bool specification::selects_context(const loaded_context& origin, const event& counted,
                                    bool is_part_of_wall) const
{
    const bool selects_event =
        (allows_event(events, counted) || (is_part_of_wall && names_wall())) &&
        list_allows(counts, [&](u64 count) { return count == counted.count; }) &&
        list_allows(unit_masks, [&](const std::string& mask) { return names_unit_mask(mask, counted); });
    const bool selects_task = numbers_allow(tgids, origin.tgid()) && numbers_allow(tids, origin.tid());
    const bool selects_cgroup = list_allows(cgroups, [&](const std::string& pattern) {
        return names_cgroup(pattern, std::string(origin.labels[label_key::cgroup]));
    });
    return selects_event && selects_task && selects_cgroup && numbers_allow(cpus, origin.cpu());
}

bool specification::names_wall() const
{
    return std::ranges::any_of(events,
                               [](const std::string& name) { return lower(name) == wall_event_name; });
}

bool specification::selects_all_of_wall() const
{
    const bool allows_both = allows_event(events, {.name = std::string(wall_clock_name)}) &&
                             allows_event(events, {.name = std::string(off_cpu_event_name)});
    return (allows_both || names_wall()) && counts.empty();
}

bool specification::names_a_subject() const
{
    const bool names_code = !images.empty() || !apps.empty() || !libraries.empty();
    const bool names_tasks = !tgids.empty() || !tids.empty() || !cgroups.empty();
    return names_code || names_tasks || !labels.empty();
}

bool specification::selects_labels(const label_set& present) const
{
    return std::ranges::all_of(labels, [&](const label_term& term) { return term.holds_for(present); });
}

bool specification::selects_device(const label_set& present) const
{
    return std::ranges::all_of(labels, [&](const label_term& term) {
        return !is_device_label(term.key) || term.holds_for(present);
    });
}

bool specification::selects_image(std::string_view app, const image& holder) const
{
    const auto names_holder = [&](const std::string& pattern) {
        return names_image(pattern, holder.name, holder.kind);
    };
    // The kernel or a module can stand as its own application, and then keeps its other names.
    const auto names_app = [&](const std::string& pattern) {
        return app == holder.name ? names_holder(pattern) : names_image(pattern, std::string(app));
    };
    const auto names_either = [&](const std::string& pattern) {
        return names_holder(pattern) || names_app(pattern);
    };
    return list_allows(apps, names_app) && list_allows(libraries, names_holder) &&
           list_allows(images, names_either) && std::ranges::none_of(excluded_images, names_either);
}

bool specification::names(const image& holder) const
{
    return any_names_image(libraries.empty() ? images : libraries, holder);
}

bool specification::excludes(const image& holder) const
{
    return any_names_image(excluded_images, holder);
}

} // namespace op

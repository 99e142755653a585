#include "libpp/select/specification.h"

#include "libutil++/base/error.h"
#include "libutil++/base/quantity.h"
#include "libutil++/os/file.h"
#include "libutil++/proc/modules.h"

namespace op {
namespace {

/// Sessions hold paths with their links resolved, so a name that exists here is also tried in that form.
void add_image_pattern(strings& patterns, const std::string& pattern)
{
    patterns.push_back(pattern);
    if (path_exists(pattern) || pattern.starts_with("./") || pattern.starts_with("../"))
        patterns.push_back(absolute_path(pattern));
}

void add_spec_term(specification& spec, const std::string& word)
{
    using s = specification;
    static const std::map<std::string, strings s::*> plain = {
        {"archive", &s::archives}, {"session", &s::sessions},     {"session-exclude", &s::excluded_sessions},
        {"event", &s::events},     {"unit-mask", &s::unit_masks}, {"cgroup", &s::cgroups}};
    static const std::map<std::string, strings s::*> paths = {
        {"image", &s::apps}, {"lib-image", &s::libraries}, {"image-exclude", &s::excluded_images}};
    static const std::map<std::string, std::vector<i32> s::*> numbers = {
        {"cpu", &s::cpus}, {"tgid", &s::tgids}, {"tid", &s::tids}};
    spec.words.push_back(word);
    const size_t colon = word.find(':');
    const std::string tag = colon == std::string::npos ? "" : lower(word.substr(0, colon));
    if (!plain.contains(tag) && !paths.contains(tag) && !numbers.contains(tag) && tag != "count") {
        if (!tag.empty() && tag.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") == std::string::npos &&
            !path_exists(word))
            fail_usage("unknown tag '{}:'; the tags are archive, session, session-exclude, image, lib-image, "
                       "image-exclude, event, count, unit-mask, cpu, tgid, tid and cgroup",
                       tag);
        return add_image_pattern(spec.images, word);
    }
    const strings values = split_list(word.substr(colon + 1));
    if (values.empty())
        fail_usage("the tag '{}:' has no value; give one, or leave the tag out", tag);
    for (const std::string& value : values) {
        if (plain.contains(tag))
            (spec.*plain.at(tag)).push_back(value);
        else if (paths.contains(tag))
            add_image_pattern(spec.*paths.at(tag), value);
        else if (tag == "count")
            spec.counts.push_back(parse_in_range("count:", value, 0, UINT64_MAX));
        else
            for (const i32 number :
                 lower(value) == "all" ? std::vector<i32>{-1} : parse_number_list(tag + ":", value))
                (spec.*numbers.at(tag)).push_back(number);
    }
}

template <typename List, typename Test>
bool empty_or_any(const List& list, Test test)
{
    return list.empty() || std::any_of(list.begin(), list.end(), test);
}

bool any_names_image(const strings& patterns, const image& holder)
{
    return std::any_of(patterns.begin(), patterns.end(),
                       [&](auto& pattern) { return names_image(pattern, holder.name, holder.kind); });
}

} // namespace

const char* sides_of(const event& e)
{
    return !e.kernel ? "u" : !e.user ? "k" : "uk";
}

bool names_image(const std::string& pattern, const std::string& path, image_kind kind)
{
    if (glob_matches(pattern, path) ||
        (pattern.find('/') == std::string::npos && glob_matches(pattern, std::string(base_name(path)))))
        return true;
    if (kind == image_kind::kernel)
        return pattern == "vmlinux" || pattern == "kernel";
    return kind == image_kind::module &&
           (is_module_file(pattern) || pattern.find('/') == std::string::npos) &&
           (glob_matches(module_name_of(pattern), module_name_of(path)) || pattern == strf("[{}]", path));
}

bool specification::selects(const loaded_context& c, const event& e) const
{
    const std::string cgroup(c.labels[label_key::cgroup]);
    const auto holds = [](const std::vector<i32>& wanted, i32 number) {
        return empty_or_any(wanted, [&](i32 one) { return one == -1 || one == number; });
    };
    return empty_or_any(events,
                        [&](auto& name) {
                            const std::string wanted = folded_event_name(name),
                                              own = folded_event_name(e.name);
                            return glob_matches(wanted, own) || wanted == strf("{}:{}", own, sides_of(e));
                        }) &&
           empty_or_any(counts, [&](u64 count) { return count == e.count; }) &&
           empty_or_any(unit_masks,
                        [&](auto& mask) {
                            return parse_number(mask) == e.unit_mask || lower(mask) == lower(e.mask_name);
                        }) &&
           empty_or_any(cgroups,
                        [&](const std::string& given) {
                            const std::string path =
                                given.starts_with('/') || given.starts_with('*') ? given : "/" + given;
                            return glob_matches(path, cgroup) || glob_matches(path + "/*", cgroup) ||
                                   glob_matches(given, std::string(base_name(cgroup)));
                        }) &&
           holds(cpus, c.cpu()) && holds(tgids, c.tgid()) && holds(tids, c.tid());
}

bool specification::selects(const std::string& app, const image& holder) const
{
    const auto on_holder = [&](auto& pattern) { return names_image(pattern, holder.name, holder.kind); };
    const auto on_app = [&](auto& pattern) {
        return app == holder.name ? on_holder(pattern) : names_image(pattern, app);
    };
    const auto on_either = [&](auto& pattern) { return on_holder(pattern) || on_app(pattern); };
    return empty_or_any(apps, on_app) && empty_or_any(libraries, on_holder) &&
           empty_or_any(images, on_either) &&
           std::none_of(excluded_images.begin(), excluded_images.end(), on_either);
}

bool specification::names(const image& holder) const
{
    return any_names_image(libraries.empty() ? images : libraries, holder);
}

bool specification::excludes(const image& holder) const
{
    return any_names_image(excluded_images, holder);
}

parsed_specification parse_specification(const strings& words)
{
    strings outer;
    std::vector<strings> groups;
    bool inside = false;
    for (const std::string& word : words) {
        const bool opens = word == "{" || word == "{}", closes = word == "}" || word == "{}";
        if ((opens && inside) || (word == "}" && !inside))
            fail_usage("misplaced '{}'; write {{ BASELINE }} {{ NEW }}, with spaces around each brace", word);
        if (opens)
            groups.emplace_back();
        if (!opens && !closes)
            (inside ? groups.back() : outer).push_back(word);
        inside = (inside || opens) && !closes;
    }
    if (inside || (!groups.empty() && (groups.size() != 2 || groups[0].empty())))
        fail_usage(
            "a differential profile needs two groups, the first not empty; write {{ BASELINE }} {{ NEW }}");
    const auto build = [&](const strings& own) {
        specification spec;
        for (const strings* terms : {&std::as_const(outer), &own})
            for (const std::string& word : *terms)
                add_spec_term(spec, word);
        return spec;
    };
    if (groups.empty())
        return {build({})};
    return {build(groups[1]), build(groups[0])};
}

} // namespace op

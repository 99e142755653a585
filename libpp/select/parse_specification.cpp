#include "libop/bundle/bundle_limits.h"
#include "libpp/select/specification.h"
#include "libutil++/base/error.h"
#include "libutil++/base/quantity.h"
#include "libutil++/os/file.h"

#include <functional>

namespace op {
namespace {

constexpr std::string_view fleet_tag = "fleet";
constexpr std::string_view label_tag = "label";
constexpr std::string_view since_tag = "since";
constexpr std::string_view until_tag = "until";

/// Sessions hold paths with their links resolved, so a name that exists here is also tried in that form.
void add_image_pattern(strings& patterns, const std::string& pattern)
{
    patterns.push_back(pattern);
    if (path_exists(pattern) || pattern.starts_with("./") || pattern.starts_with("../"))
        patterns.push_back(absolute_path(pattern));
}

/// A tag that takes a list of values.
struct list_tag {
    std::string name;
    std::function<void(specification&, const std::string&)> add_value;
};

list_tag text_tag(const std::string& name, strings specification::*list)
{
    return {name, [list](specification& spec, const std::string& value) { (spec.*list).push_back(value); }};
}

list_tag image_tag(const std::string& name, strings specification::*list)
{
    return {name,
            [list](specification& spec, const std::string& value) { add_image_pattern(spec.*list, value); }};
}

list_tag number_tag(const std::string& name, std::vector<i32> specification::*list)
{
    return {name, [name, list](specification& spec, const std::string& value) {
                if (lower(value) == "all") {
                    (spec.*list).push_back(specification::any_number);
                    return;
                }
                for (const i32 number : parse_number_list(name + ":", value))
                    (spec.*list).push_back(number);
            }};
}

void add_count_value(specification& spec, const std::string& value)
{
    spec.counts.push_back(parse_in_range("count:", value, 0, UINT64_MAX));
}

const std::vector<list_tag>& list_tags()
{
    static const std::vector<list_tag> tags = {
        text_tag("archive", &specification::archives),
        text_tag("session", &specification::sessions),
        text_tag("session-exclude", &specification::excluded_sessions),
        image_tag("image", &specification::apps),
        image_tag("lib-image", &specification::libraries),
        image_tag("image-exclude", &specification::excluded_images),
        text_tag("event", &specification::events),
        {"count", add_count_value},
        text_tag("unit-mask", &specification::unit_masks),
        number_tag("cpu", &specification::cpus),
        number_tag("tgid", &specification::tgids),
        number_tag("tid", &specification::tids),
        text_tag("cgroup", &specification::cgroups),
    };
    return tags;
}

[[noreturn]] void refuse_unknown_tag(const std::string& tag)
{
    if (tag == "http" || tag == "https")
        fail_usage("a URL is no term by itself; for a fleet's database, write fleet:{}://HOST:PORT/DATABASE",
                   tag);
    strings names;
    for (const list_tag& known : list_tags())
        names.push_back(known.name);
    fail_usage("unknown tag '{}:'; the tags are {}, {}, {}, {} and {}", tag, join(names, ", "), since_tag,
               until_tag, label_tag, fleet_tag);
}

[[noreturn]] void refuse_empty_tag(const std::string& tag)
{
    fail_usage("the tag '{}:' has no value; give one, or leave the tag out", tag);
}

void set_fleet(specification& spec, const std::string& url)
{
    if (!spec.fleet.empty())
        fail_usage("there are two fleet: terms; to compare two databases, write {{ fleet:A }} {{ fleet:B }}");
    spec.fleet = url;
}

void add_spec_term(specification& spec, const std::string& word)
{
    spec.words.push_back(word);
    const size_t colon = word.find(':');
    const std::string tag = colon == std::string::npos ? "" : lower(word.substr(0, colon));
    const std::string rest = word.substr(colon + 1);

    if (const auto known = std::ranges::find(list_tags(), tag, &list_tag::name); known != list_tags().end()) {
        const strings values = split_list(rest);
        if (values.empty())
            refuse_empty_tag(tag);
        for (const std::string& value : values)
            known->add_value(spec, value);
        return;
    }
    if (is_bundle_name(word) && path_exists(word))
        fail_usage("{0} is a bundle, and no program; write archive:{0}", word);
    // A file's name may hold a colon. Scripts from before label:, since:, until: and fleet: existed may name
    // such a file.
    const bool looks_like_tag =
        !tag.empty() && tag.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") == std::string::npos;
    if (!looks_like_tag || path_exists(word))
        add_image_pattern(spec.images, word);
    else if (tag == label_tag)
        spec.labels.push_back(parse_label_term(rest));
    else if (tag != since_tag && tag != until_tag && tag != fleet_tag)
        refuse_unknown_tag(tag);
    else if (trim(rest).empty())
        refuse_empty_tag(tag);
    else if (tag == fleet_tag)
        set_fleet(spec, rest);
    else
        (tag == since_tag ? spec.since : spec.until).push_back(rest);
}

struct braced_terms {
    strings outside;
    std::vector<strings> groups; ///< none, or the baseline's and the new profile's
};

braced_terms split_at_braces(const strings& words)
{
    braced_terms terms;
    bool is_inside = false;
    for (const std::string& word : words) {
        const bool opens = word == "{" || word == "{}";
        const bool closes = word == "}";
        if ((opens && is_inside) || (closes && !is_inside))
            fail_usage("misplaced '{}'; write {{ BASELINE }} {{ NEW }}, with spaces around each brace", word);
        if (opens) {
            terms.groups.emplace_back();
            is_inside = word == "{";
        } else if (closes) {
            is_inside = false;
        } else if (is_inside) {
            terms.groups.back().push_back(word);
        } else {
            terms.outside.push_back(word);
        }
    }
    const bool is_comparison = terms.groups.size() == 2 && !terms.groups[0].empty();
    if (is_inside || (!terms.groups.empty() && !is_comparison))
        fail_usage(
            "a differential profile needs two groups, the first not empty; write {{ BASELINE }} {{ NEW }}");
    return terms;
}

specification specification_from(const strings& shared_terms, const strings& own_terms)
{
    specification spec;
    for (const std::string& word : shared_terms)
        add_spec_term(spec, word);
    for (const std::string& word : own_terms)
        add_spec_term(spec, word);
    const bool names_sessions =
        !spec.archives.empty() || !spec.sessions.empty() || !spec.excluded_sessions.empty();
    if (!spec.fleet.empty() && names_sessions)
        fail_usage(
            "fleet: cannot be added to archive: or session:, whose samples it may hold; to compare them, "
            "write {{ fleet:URL }} {{ archive:DIR }}");
    return spec;
}

} // namespace

parsed_specification parse_specification(const strings& words)
{
    const braced_terms terms = split_at_braces(words);
    if (terms.groups.empty())
        return {.main = specification_from(terms.outside, {})};
    return {.main = specification_from(terms.outside, terms.groups[1]),
            .baseline = specification_from(terms.outside, terms.groups[0])};
}

} // namespace op

#include "libop/legacy/sample_file_name.h"

#include "libutil++/base/hash.h"

namespace op {
namespace {

/// `text` is what follows "{anon:": NAME}/TGID.LOW.HIGH.
std::optional<image> parse_anonymous_image(std::string_view text)
{
    image parsed{image_kind::anonymous, std::string(take_until(text, '}'))};
    take_until(text, '/');
    parsed.instance = hash_bytes(text);
    const auto tgid = parse_number(take_until(text, '.'));
    const auto low = parse_number(take_until(text, '.'));
    const auto high = parse_number(text);
    if (!tgid || !low || !high)
        return std::nullopt;
    parsed.tgid = static_cast<i32>(*tgid);
    parsed.low = runtime_address(*low);
    parsed.high = runtime_address(*high);
    return parsed;
}

std::optional<image> parse_image_part(std::string_view text)
{
    constexpr std::string_view file_tag = "{root}", kernel_tag = "{kern}/", anonymous_tag = "{anon:";
    if (text.starts_with("{root}/")) {
        const std::string path(text.substr(file_tag.size()));
        return image{path == kallsyms_image_name ? image_kind::kernel : image_kind::file, path};
    }
    if (text.starts_with(kernel_tag)) {
        const std::string name(text.substr(kernel_tag.size()));
        return image{name == no_vmlinux_image_name ? image_kind::kernel : image_kind::module, name};
    }
    if (text.starts_with(anonymous_tag))
        return parse_anonymous_image(text.substr(anonymous_tag.size()));
    return std::nullopt;
}

/// Removes and returns what follows the last dot; empty if there is no dot.
std::string_view take_last_field(std::string_view& text)
{
    const size_t dot = text.rfind('.');
    if (dot == std::string_view::npos)
        return {};
    const std::string_view field = text.substr(dot + 1);
    text = text.substr(0, dot);
    return field;
}

std::optional<i32> parse_number_or_all(std::string_view field)
{
    if (field == "all")
        return -1;
    const std::optional<u64> number = parse_number(field);
    return number ? std::optional(static_cast<i32>(*number)) : std::nullopt;
}

/// Parses the last part of the path. It does so from the right, since an event's name may hold dots.
std::optional<sample_file_name> parse_event_part(std::string_view text)
{
    const auto cpu = parse_number_or_all(take_last_field(text));
    const auto tid = parse_number_or_all(take_last_field(text));
    const auto tgid = parse_number_or_all(take_last_field(text));
    const auto unit_mask = parse_number(take_last_field(text));
    const auto count = parse_number(take_last_field(text));
    if (!cpu || !tid || !tgid || !unit_mask || !count)
        return std::nullopt;
    event counted{std::string(text), "recorded by OProfile", *count, static_cast<u32>(*unit_mask)};
    counted.unit = counted.count == 0 ? value_unit::events : unit_by_name(text);
    return sample_file_name{.counted = counted, .tgid = *tgid, .tid = *tid, .cpu = *cpu};
}

} // namespace

std::optional<sample_file_name> parse_sample_file_name(std::string_view path)
{
    constexpr std::string_view dependent_tag = "/{dep}/", call_graph_tag = "/{cg}/";
    const size_t last_slash = path.rfind('/');
    const std::string_view folders = path.substr(0, last_slash);
    const size_t app_end = folders.find(dependent_tag);
    if (app_end == std::string_view::npos)
        return std::nullopt;
    const std::string_view after_app = folders.substr(app_end + dependent_tag.size());
    const size_t sampled_end = after_app.find(call_graph_tag);

    std::optional<sample_file_name> name = parse_event_part(path.substr(last_slash + 1));
    const std::optional<image> app = parse_image_part(folders.substr(0, app_end));
    const std::optional<image> sampled = parse_image_part(after_app.substr(0, sampled_end));
    if (!name || !app || !sampled)
        return std::nullopt;
    name->app = *app;
    name->sampled = *sampled;
    if (sampled_end == std::string_view::npos)
        return name;
    name->callee = parse_image_part(after_app.substr(sampled_end + call_graph_tag.size()));
    return name->callee ? name : std::nullopt;
}

} // namespace op

#include "libop/model/labels.h"

#include "libutil++/base/error.h"

namespace op {
namespace {

/// `host` is not among them, since a device's host name often says nothing.
constexpr std::string_view reserved_label_keys[] = {
    label_key::thread, label_key::process,   label_key::executable, label_key::command, label_key::user,
    label_key::cgroup, label_key::container, label_key::cpu,        label_key::tgid,    label_key::tid,
    label_key::idle,   label_key::state,     label_key::waker};

label take_label(std::string_view& text)
{
    const std::string_view key = take_until(text, '\0');
    return {key, take_until(text, '\0')};
}

std::string_view up_to_nul_or_limit(std::string_view text, size_t limit)
{
    return text.substr(0, std::min(limit, text.find('\0')));
}

bool is_well_formed_key(std::string_view key)
{
    const bool starts_with_letter = !key.empty() && key[0] >= 'a' && key[0] <= 'z';
    return starts_with_letter &&
           key.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.-") == std::string_view::npos;
}

} // namespace

std::string_view label_set::operator[](std::string_view key) const
{
    for (std::string_view rest = text_; !rest.empty();) {
        const label next = take_label(rest);
        if (next.key == key)
            return next.value;
    }
    return {};
}

i32 label_set::number(std::string_view key) const
{
    const std::optional<u64> value = parse_number((*this)[key]);
    return value && *value <= INT32_MAX ? static_cast<i32>(*value) : -1;
}

std::vector<label> label_set::list() const
{
    std::vector<label> labels;
    for (std::string_view rest = text_; !rest.empty();)
        labels.push_back(take_label(rest));
    return labels;
}

label_set& label_set::set(std::string_view key, std::string_view value)
{
    key = up_to_nul_or_limit(key, longest_label_key);
    value = up_to_nul_or_limit(value, longest_label_value);

    size_t start = 0, old_size = 0; // of this key's part of the text
    for (std::string_view rest = text_; !rest.empty();) {
        const label next = take_label(rest);
        const size_t size = next.key.size() + next.value.size() + 2;
        if (next.key >= key) {
            old_size = next.key == key ? size : 0;
            break;
        }
        start += size;
    }
    std::string part;
    if (!key.empty() && !value.empty())
        part.append(key).append(1, '\0').append(value).append(1, '\0');
    text_.replace(start, old_size, part);
    return *this;
}

label_set& label_set::set_number(std::string_view key, i32 number)
{
    return set(key, number < 0 ? std::string() : std::to_string(number));
}

bool is_device_label(std::string_view key)
{
    return std::ranges::count(reserved_label_keys, key) == 0;
}

std::string parse_label_key(std::string_view what, std::string_view text)
{
    std::string key = lower(trim(text));
    if (key.size() > longest_label_key)
        fail_usage("{}: a key has {} characters, and the limit is {}", what, key.size(), longest_label_key);
    if (!is_well_formed_key(key))
        fail_usage("{}: '{}' is not a valid key; start with a letter, and use only letters, digits, '_', '-' "
                   "and '.'",
                   what, trim(text));
    return key;
}

bool looks_like_label_list(std::string_view value)
{
    take_until(value, ',');
    return value.find('=') != std::string_view::npos &&
           is_well_formed_key(lower(trim(take_until(value, '='))));
}

void add_given_label(label_set& labels, std::string_view what, std::string_view assignment)
{
    const size_t equals = assignment.find('=');
    const std::string key = parse_label_key(what, assignment.substr(0, equals));
    const std::string_view value =
        equals == std::string_view::npos ? "" : trim(assignment.substr(equals + 1));
    if (value.empty())
        fail_usage("{}: {} has no value; write KEY=VALUE, such as firmware=2.1", what, key);
    if (!is_device_label(key))
        fail_usage("{}: {} is reserved for a built-in label; choose another key", what, key);
    if (value.size() > longest_given_label_value)
        fail_usage("{}: the value of {} has {} bytes, and the limit is {}", what, key, value.size(),
                   longest_given_label_value);
    if (!labels.has(key) && labels.list().size() == most_given_labels)
        fail_usage("{}: there are more labels than the limit of {}", what, most_given_labels);
    labels.set(key, value);
}

} // namespace op

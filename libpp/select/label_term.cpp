#include "libpp/select/label_term.h"

#include "libutil++/base/error.h"

namespace op {
namespace {

/// As `docker ps` shows it.
bool is_short_container_id(std::string_view text)
{
    constexpr size_t short_id_length = 12;
    return text.size() == short_id_length &&
           text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

} // namespace

bool label_term::holds_for(const label_set& labels) const
{
    const std::string value(labels[key]);
    if (globs.empty() || value.empty())
        return globs.empty() && value.empty();
    const std::string printed = printable(value);
    return std::ranges::any_of(globs, [&](const std::string& glob) {
        if (glob == folded_label_value) // as a glob, it would be a set of letters
            return value == glob;
        return glob_matches(glob, value) || glob_matches(glob, printed);
    });
}

label_term parse_label_term(std::string_view text)
{
    const size_t equals = text.find('=');
    if (equals == std::string_view::npos)
        fail_usage("the term 'label:{}' has no '='; write label:KEY=GLOB, such as label:thread='worker*'",
                   text);
    label_term term{parse_label_key("the term label", text.substr(0, equals))};
    const std::string_view wanted = text.substr(equals + 1);
    if (wanted.empty())
        return term;
    term.globs.emplace_back(wanted);
    if (wanted.find('=') == std::string_view::npos)
        append_list(term.globs, wanted);
    for (std::string& glob : term.globs)
        if (term.key == label_key::container && is_short_container_id(glob))
            glob += '*';
    return term;
}

} // namespace op

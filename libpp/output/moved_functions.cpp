#include "libpp/output/moved_functions.h"

#include <set>

namespace op {
namespace {

struct placed_name {
    std::string_view function; ///< empty for one without a name
    std::string_view file;     ///< without its folder
    std::string_view line_and_column;

    auto operator<=>(const placed_name&) const = default;
};

/// For "JS:FUNCTION FILE:LINE:COLUMN". Both the function and an absolute path may hold spaces.
std::optional<placed_name> parse_placed_name(std::string_view name)
{
    constexpr std::string_view tag = "JS:";
    constexpr size_t nowhere = std::string_view::npos;
    if (!name.starts_with(tag))
        return std::nullopt;
    name.remove_prefix(tag.size());
    const size_t line = name.substr(0, name.rfind(':')).rfind(':');
    if (line == nowhere || name.find_first_not_of(":0123456789)", line) != nowhere)
        return std::nullopt;
    const std::string_view rest = name.substr(0, line);
    const size_t space = rest.substr(0, rest.find('/')).rfind(' ');
    if (space == nowhere)
        return std::nullopt;
    return placed_name{rest.substr(0, space), base_name(rest.substr(space + 1)), name.substr(line)};
}

using script_names = std::set<std::string_view>;

script_names script_names_in(const profile& side)
{
    script_names names;
    for (const function& one : side.functions)
        if (one.stands_for_variants && parse_placed_name(one.name))
            names.insert(one.name);
    return names;
}

/// Only its line tells a function without a name from the others in its file.
std::map<placed_name, std::vector<std::string_view>> by_lasting_part(const script_names& names,
                                                                     bool ignores_line)
{
    std::map<placed_name, std::vector<std::string_view>> groups;
    for (const std::string_view name : names) {
        placed_name key = parse_placed_name(name).value_or(placed_name());
        if (ignores_line && !key.function.empty())
            key.line_and_column = {};
        groups[key].push_back(name);
    }
    return groups;
}

} // namespace

std::map<std::string, std::string> find_moved_functions(const profile& before, const profile& after)
{
    script_names old_names = script_names_in(before);
    script_names new_names = script_names_in(after);
    std::erase_if(old_names, [&](std::string_view name) { return new_names.erase(name) != 0; });

    std::map<std::string, std::string> moved;
    for (const bool ignores_line : {false, true}) {
        const auto new_groups = by_lasting_part(new_names, ignores_line);
        for (const auto& [key, olds] : by_lasting_part(old_names, ignores_line)) {
            const auto news = new_groups.find(key);
            if (olds.size() != 1 || news == new_groups.end() || news->second.size() != 1)
                continue;
            moved.emplace(olds[0], news->second[0]);
            old_names.erase(olds[0]);
            new_names.erase(news->second[0]);
        }
    }
    return moved;
}

} // namespace op

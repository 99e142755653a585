#include "libutil++/bfd/near_names.h"

#include "libutil++/bfd/demangle.h"
#include "libutil++/bfd/symbol_version.h"

#include <numeric>
#include <set>

namespace op {
namespace {

/// The Levenshtein distance, computed one row of the table at a time.
size_t edit_distance(std::string_view from, std::string_view to)
{
    std::vector<size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char character : from) {
        size_t above_left = row[0];
        ++row[0];
        for (size_t column = 1; column <= to.size(); ++column) {
            const size_t by_deleting = row[column] + 1;
            const size_t by_inserting = row[column - 1] + 1;
            const size_t by_replacing = above_left + (character == to[column - 1] ? 0 : 1);
            above_left = row[column];
            row[column] = std::min({by_deleting, by_inserting, by_replacing});
        }
    }
    return row.back();
}

/// Long names are cut, since comparing two takes time by the product of their lengths.
std::string_view compared_part_of(std::string_view name)
{
    constexpr size_t most_characters = 200;
    return without_symbol_version(name).substr(0, most_characters);
}

} // namespace

strings near_names(const std::vector<const symbol*>& functions, std::string_view wanted)
{
    constexpr size_t most_suggestions = 6;
    constexpr size_t characters_per_typo = 4;
    const std::string_view typed = compared_part_of(wanted);
    const size_t most_typos = 1 + typed.size() / characters_per_typo;

    std::set<std::pair<size_t, std::string>> by_distance;
    const auto consider = [&](const std::string& raw_name, bool is_alias) {
        const std::string name = demangle(raw_name, demangling::normal, /*with_parameters=*/false);
        const size_t distance = edit_distance(typed, compared_part_of(name));
        // An alias that only spells out a version helps just where the version is all that was wrong.
        if (is_alias && has_symbol_version(name) && distance != 0)
            return;
        if (distance <= most_typos || name.find(typed) != std::string::npos)
            by_distance.emplace(distance, name);
    };
    for (const symbol* function : functions) {
        consider(function->name, /*is_alias=*/false);
        for (const std::string& alias : function->aliases)
            consider(alias, /*is_alias=*/true);
    }

    strings nearest;
    for (const auto& [distance, name] : by_distance) {
        if (nearest.size() == most_suggestions)
            break;
        nearest.push_back(name);
    }
    return nearest;
}

} // namespace op

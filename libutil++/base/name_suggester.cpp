#include "libutil++/base/name_suggester.h"

#include <numeric>

namespace op {
namespace {

/// Long names are cut, since comparing two takes time by the product of their lengths.
constexpr size_t most_compared_characters = 200;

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

} // namespace

name_suggester::name_suggester(std::string_view typed) : typed_(typed.substr(0, most_compared_characters)) {}

void name_suggester::consider(std::string_view name, std::string_view compared_part)
{
    constexpr size_t characters_per_typo = 4;
    const size_t most_typos = 1 + typed_.size() / characters_per_typo;
    const size_t distance = edit_distance(typed_, compared_part.substr(0, most_compared_characters));
    if (distance <= most_typos || name.find(typed_) != std::string_view::npos)
        by_distance_.emplace(distance, name);
}

strings name_suggester::nearest() const
{
    constexpr size_t most_suggestions = 6;
    strings names;
    for (const auto& [distance, name] : by_distance_) {
        if (names.size() == most_suggestions)
            break;
        names.push_back(name);
    }
    return names;
}

} // namespace op

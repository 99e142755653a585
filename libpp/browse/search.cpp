#include "libpp/browse/search.h"

namespace op::browse {
namespace {

bool holds_in_order(std::string_view text, const strings& pieces)
{
    for (const std::string& piece : pieces) {
        const size_t start = text.find(piece);
        if (start == std::string_view::npos)
            return false;
        text.remove_prefix(start + piece.size());
    }
    return true;
}

} // namespace

search_pattern::search_pattern(std::string_view typed)
{
    for (const std::string& alternative : split_list(lower(typed), '|'))
        alternatives_.push_back(split_list(alternative, '*'));
}

bool search_pattern::matches(std::string_view text) const
{
    if (empty())
        return true;
    const std::string folded = lower(text);
    return std::ranges::any_of(alternatives_,
                               [&](const strings& pieces) { return holds_in_order(folded, pieces); });
}

} // namespace op::browse

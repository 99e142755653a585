#pragma once

#include "libutil++/base/text.h"

namespace op::browse {

/// What is typed after "/": a part of a text, in any letter case. A "|" parts alternatives, "*" stands for
/// any characters, and blanks around each alternative are ignored.
class search_pattern {
public:
    explicit search_pattern(std::string_view typed);

    bool empty() const { return alternatives_.empty(); }
    /// An empty pattern matches every text.
    bool matches(std::string_view text) const;

private:
    std::vector<strings> alternatives_; ///< of each, the pieces between its stars
};

} // namespace op::browse

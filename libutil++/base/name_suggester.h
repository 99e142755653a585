#pragma once

#include "libutil++/base/text.h"

#include <set>

namespace op {

/// Finds the few names that a user most likely meant: those with a few typos, and those that hold the text.
class name_suggester {
public:
    explicit name_suggester(std::string_view typed);

    /// Only `compared_part` of the name is checked for typos.
    void consider(std::string_view name, std::string_view compared_part);
    void consider(std::string_view name) { consider(name, name); }
    /// The nearest first.
    strings nearest() const;

private:
    std::string typed_;
    std::set<std::pair<size_t, std::string>> by_distance_;
};

} // namespace op

#pragma once

#include "libutil++/base/address.h"

#include <map>
#include <optional>
#include <vector>

namespace op {

/// Gives each distinct value a number, counting from 0 in the order of arrival.
template <typename T>
class interner {
public:
    /// The value's number. An equal value always gets the same one.
    u32 add(const T& value)
    {
        const auto [entry, is_new] = numbers_.try_emplace(value, size());
        if (is_new)
            values_.push_back(value);
        return entry->second;
    }
    std::optional<u32> find(const T& value) const
    {
        const auto found = numbers_.find(value);
        return found == numbers_.end() ? std::nullopt : std::optional(found->second);
    }
    const T& operator[](size_t number) const { return values_[number]; }
    u32 size() const { return static_cast<u32>(values_.size()); }
    const std::vector<T>& values() const { return values_; }
    auto begin() const { return values_.begin(); }
    auto end() const { return values_.end(); }

private:
    std::map<T, u32> numbers_;
    std::vector<T> values_;
};

} // namespace op

#pragma once

#include "libutil++/base/address.h"

#include <map>
#include <vector>

namespace op {

/// Numbers distinct values from 0, in order of arrival.
template <typename T>
class interner {
public:
    u32 add(const T& value)
    {
        const auto [at, fresh] = numbers_.try_emplace(value, size());
        if (fresh)
            values_.push_back(value);
        return at->second;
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

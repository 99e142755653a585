#pragma once

#include "libop/model/labels.h"

#include <set>

namespace op {

/// The first few values that were seen of each label.
class label_values {
public:
    explicit label_values(size_t most_for_a_key) : most_(most_for_a_key) {}

    void add(const label_set& labels)
    {
        for (const label& one : labels.list())
            if (std::set<std::string>& values = by_key_[std::string(one.key)]; values.size() <= most_)
                values.emplace(one.value);
    }
    /// A key that has more values than the limit has one more here.
    const std::map<std::string, std::set<std::string>>& by_key() const { return by_key_; }
    /// The keys that have at most so many values, which must not be more than the limit.
    std::set<std::string> keys_with_at_most(size_t count) const
    {
        std::set<std::string> keys;
        for (const auto& [key, values] : by_key_)
            if (values.size() <= count)
                keys.insert(key);
        return keys;
    }

private:
    size_t most_;
    std::map<std::string, std::set<std::string>> by_key_;
};

} // namespace op

#include "libop/count_table.h"

#include <algorithm>

namespace op {

void count_table::fold() const
{
    if (folded_ == entries_.size())
        return;
    const auto before = [](const entry& a, const entry& b) {
        return a.context != b.context ? a.context < b.context : a.place < b.place;
    };
    const auto fresh = entries_.begin() + static_cast<std::ptrdiff_t>(folded_);
    if (!std::is_sorted(fresh, entries_.end(), before))
        std::sort(fresh, entries_.end(), before);
    std::inplace_merge(entries_.begin(), fresh, entries_.end(), before);
    size_t last = 0;
    for (size_t i = 1; i < entries_.size(); ++i) {
        if (before(entries_[last], entries_[i]))
            entries_[++last] = entries_[i];
        else
            entries_[last].amount += entries_[i].amount;
    }
    entries_.resize(last + 1);
    folded_ = entries_.size();
}

} // namespace op

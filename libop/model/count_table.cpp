#include "libop/model/count_table.h"

#include <algorithm>

namespace op {

void count_table::add(std::vector<entry> more)
{
    if (entries_.empty())
        entries_ = std::move(more);
    else
        entries_.insert(entries_.end(), more.begin(), more.end());
    if (is_due())
        fold();
}

void count_table::unpack() const
{
    std::sort(packed_.begin(), packed_.end());
    size_t distinct = 0;
    for (size_t i = 0; i < packed_.size(); ++i)
        distinct += i == 0 || packed_[i] != packed_[i - 1] ? 1 : 0;
    entries_.reserve(entries_.size() + distinct);
    for (size_t i = 0; i < packed_.size(); ++i) {
        if (i == 0 || packed_[i] != packed_[i - 1])
            entries_.push_back(
                {static_cast<u32>(packed_[i] >> place_bits), packed_[i] % (u64{1} << place_bits)});
        entries_.back().amount += {1, 1};
    }
    packed_ = std::vector<u64>();
}

void count_table::fold() const
{
    if (!packed_.empty())
        unpack();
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

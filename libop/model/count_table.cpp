#include "libop/model/count_table.h"

#include <algorithm>

namespace op {

void count_table::add(std::vector<entry> more)
{
    if (entries_.empty())
        entries_ = std::move(more);
    else
        entries_.insert(entries_.end(), more.begin(), more.end());
    if (is_due_for_summing())
        sum_equal_entries();
}

void count_table::unpack() const
{
    std::sort(packed_.begin(), packed_.end());
    const auto starts_a_run = [&](size_t i) { return i == 0 || packed_[i] != packed_[i - 1]; };
    size_t runs = 0;
    for (size_t i = 0; i < packed_.size(); ++i)
        if (starts_a_run(i))
            ++runs;
    entries_.reserve(entries_.size() + runs);

    constexpr u64 place_mask = (u64{1} << place_bits) - 1;
    for (size_t i = 0; i < packed_.size(); ++i) {
        const auto group = static_cast<u32>(packed_[i] >> place_bits);
        if (starts_a_run(i))
            entries_.push_back({group / most_slices, group % most_slices, packed_[i] & place_mask});
        entries_.back().amount += {1, packed_value_};
    }
    packed_ = std::vector<u64>(); // unlike clear(), this frees the memory
}

void count_table::sum_equal_entries() const
{
    if (!packed_.empty())
        unpack();
    if (sorted_ == entries_.size())
        return;
    const auto in_order = [](const entry& a, const entry& b) { return a.comes_before(b); };
    const auto unsorted = entries_.begin() + static_cast<std::ptrdiff_t>(sorted_);
    if (!std::is_sorted(unsorted, entries_.end(), in_order))
        std::sort(unsorted, entries_.end(), in_order);
    std::inplace_merge(entries_.begin(), unsorted, entries_.end(), in_order);

    size_t last = 0;
    for (size_t i = 1; i < entries_.size(); ++i) {
        if (entries_[last].comes_before(entries_[i]))
            entries_[++last] = entries_[i];
        else
            entries_[last].amount += entries_[i].amount;
    }
    entries_.resize(last + 1);
    sorted_ = entries_.size();
}

} // namespace op

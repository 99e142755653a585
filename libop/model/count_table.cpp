#include "libop/model/count_table.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace op {
namespace {

/// A radix sort, which passes over the bytes in which all words agree: most of those of their contexts and
/// places.
void sort_words(std::vector<u64>& words)
{
    constexpr size_t fewest_for_radix = 256;
    if (words.size() < fewest_for_radix)
        return std::sort(words.begin(), words.end());
    u64 differing_bits = 0;
    for (const u64 word : words)
        differing_bits |= word ^ words[0];
    std::vector<u64> sorted(words.size());
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if (static_cast<u8>(differing_bits >> shift) == 0)
            continue;
        std::array<size_t, 256>
            next{}; // for each value of the byte: how many have it, and then where they go
        for (const u64 word : words)
            ++next[static_cast<u8>(word >> shift)];
        std::exclusive_scan(next.begin(), next.end(), next.begin(), size_t{0});
        for (const u64 word : words)
            sorted[next[static_cast<u8>(word >> shift)]++] = word;
        words.swap(sorted);
    }
}

} // namespace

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
    sort_words(packed_);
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
        std::stable_sort(unsorted, entries_.end(),
                         in_order); // which is quick on the sorted runs of a session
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

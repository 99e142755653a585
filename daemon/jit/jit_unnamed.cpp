#include "daemon/jit/jit_unnamed.h"

#include "daemon/jit/jit_index.h"

namespace op {

void jit_unnamed::note(u64 address, u64 time)
{
    if (const auto known = sampled_.find(address); known != sampled_.end())
        known->second.last = time;
    else if (share_.try_add(1))
        sampled_[address] = {time, time};
    else
        has_dropped_some_ = true;
}

void jit_unnamed::append_addresses(std::vector<u64>& to) const
{
    for (const auto& [address, times] : sampled_)
        to.push_back(address);
}

void jit_unnamed::name(const candidate& winner, const name_listener& on_named)
{
    sampled_.erase(sampled_.lower_bound(winner.function.start), sampled_.lower_bound(winner.function.end()));
    share_.set(sampled_.size());
    on_named(winner.function, winner.is_first);
}

void jit_unnamed::retire(u64 start, u64 size, std::optional<u64> time, const name_listener& on_named)
{
    if (!is_possible_jit_code(start, size))
        return;
    std::vector<candidate> retired;
    candidates_.overlapping(start, start + size, [&](const auto& range) { retired.push_back(range.value); });
    for (const candidate& old : retired) {
        candidates_.erase(old.function.start, old.function.end());
        const bool had_all_samples = time && *time > old.sampled.last;
        const bool had_no_samples = time && *time <= old.sampled.first;
        if (had_all_samples)
            name(old, on_named);
        else if (!had_no_samples)
            has_ambiguous_ones_ = true;
    }
}

size_t jit_unnamed::announce(const jit_function& function, bool is_first, std::optional<u64> time,
                             const name_listener& on_named)
{
    if (sampled_.empty() || !is_possible_jit_code(function.start, function.size))
        return 0;
    const auto* before = candidates_.find(function.start);
    if (before && before->value.function.is_same_as(function)) // a perf map may repeat itself
        candidates_.erase(function.start, function.end());
    retire(function.start, function.size, time, on_named);

    sample_times all;
    size_t addresses = 0;
    const auto end = sampled_.lower_bound(function.end());
    for (auto next = sampled_.lower_bound(function.start); next != end; ++next) {
        all = {std::min(all.first, next->second.first), std::max(all.last, next->second.last)};
        ++addresses;
    }
    const bool precedes_all_samples = time && *time <= all.first;
    if (addresses != 0 && (is_first || precedes_all_samples))
        candidates_.assign(function.start, function.end(), {function, is_first, all});
    return addresses;
}

void jit_unnamed::settle(const name_listener& on_named)
{
    candidates_.overlapping(0, UINT64_MAX, [&](const auto& range) { name(range.value, on_named); });
    candidates_.clear();
}

} // namespace op

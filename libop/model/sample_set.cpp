#include "libop/model/sample_set.h"

#include "libop/model/context_limiter.h"

#include <numeric>

namespace op {

void sample_set::add(const sample_set& other)
{
    trouble += other.trouble;
    std::vector<u32> context_numbers;
    for (const context& theirs : other.contexts)
        context_numbers.push_back(contexts.add(theirs));
    add_counts(other, context_numbers);
}

u64 sample_set::busy_total() const
{
    const std::vector<u64> totals = totals_by_context(contexts.size());
    u64 sum = 0;
    for (u32 number = 0; number < contexts.size(); ++number)
        if (!contexts[number].is_idle())
            sum += totals[number];
    return sum;
}

size_t sample_set::rough_size_with_contexts() const
{
    constexpr size_t entries_per_context = 24;
    return rough_size() + entries_per_context * contexts.size();
}

void limit_contexts(sample_set& samples, bool separates_cgroups)
{
    if (samples.contexts.size() <= context_limiter::most_sets_for_one_program)
        return;
    const std::vector<u64> totals = samples.totals_by_context(samples.contexts.size());
    std::vector<u32> most_sampled_first(totals.size());
    std::iota(most_sampled_first.begin(), most_sampled_first.end(), 0);
    std::stable_sort(most_sampled_first.begin(), most_sampled_first.end(),
                     [&](u32 a, u32 b) { return totals[a] > totals[b]; });

    sample_set limited;
    context_limiter limiter(separates_cgroups);
    std::vector<u32> new_numbers(totals.size());
    for (const u32 number : most_sampled_first)
        new_numbers[number] = limiter.add(samples.contexts[number], limited.contexts);
    limited.add_counts(samples, new_numbers);
    limited.trouble = samples.trouble;
    samples = std::move(limited);
}

} // namespace op

#include "libpp/profile/amounts.h"

#include "libutil++/os/process.h"

namespace op {
namespace {

/// Some classes whose figures can be added up.
struct addable_classes {
    const report_event* counted = nullptr; ///< one of theirs
    u64 part = 0;
    u64 whole = 0;

    double percent() const { return percent_of({.value = part}, {.value = whole}); }

    std::string text() const
    {
        if (counted->shows_time())
            return time_text(part);
        return strf("{} {}", part, counted->shows_value ? name_of(counted->summary.unit) : "samples");
    }
};

/// Equal for classes whose figures can be added up.
u32 addable_key(const profile& sampled, size_t klass)
{
    constexpr u32 all_samples = no_index;
    constexpr u32 all_times = no_index - 1;
    const report_event& counted = sampled.report_event_of(klass);
    if (!counted.shows_value)
        return all_samples;
    return counted.shows_time() ? all_times : sampled.classes[klass].event;
}

} // namespace

std::string time_text(u64 nanoseconds)
{
    const auto time = static_cast<double>(nanoseconds);
    if (time >= 10 * second)
        return strf("{:.2f} s", time / second);
    return strf("{:.{}f} ms", time / millisecond, time >= 10 * millisecond ? 1 : 3);
}

amount_in_words describe_amount(const profile& sampled, const tallies& part)
{
    std::map<u32, addable_classes> sums;
    for (size_t klass = 0; klass < sampled.classes.size(); ++klass) {
        addable_classes& sum = sums[addable_key(sampled, klass)];
        sum.counted = &sampled.report_event_of(klass);
        const auto figure = sum.counted->shows_value ? &tally::value : &tally::count;
        sum.whole += sampled.totals[klass].*figure;
        if (klass < part.size())
            sum.part += part[klass].*figure;
    }
    const addable_classes* largest = nullptr;
    for (const auto& [key, sum] : sums)
        if (!largest || sum.percent() > largest->percent())
            largest = &sum;
    return largest ? amount_in_words{largest->text(), largest->percent()} : amount_in_words{"0 samples"};
}

} // namespace op

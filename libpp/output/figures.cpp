#include "libpp/output/figures.h"

#include "libpp/profile/events.h"
#include "libutil++/os/process.h"

namespace op {

figure_style::figure_style(const profile& sampled) : sampled_(sampled)
{
    // The total takes at most eight characters, up to eleven days.
    const u64 total = total_time(sampled, sampled.totals);
    in_seconds_ = total >= u64{1000} * second;
    const u64 total_in_unit = total / static_cast<u64>(in_seconds_ ? second : millisecond);
    decimals_ = total_in_unit < 10'000 ? 3 : 1;
    for (size_t klass = 0; klass < sampled.classes.size(); ++klass)
        value_widths_.push_back(shows_value(klass) ? value_text(klass, sampled.totals[klass].value).size()
                                                   : 0);
}

const char* figure_style::unit(size_t klass) const
{
    const report_event& counted = sampled_.report_event_of(klass);
    if (counted.shows_time())
        return in_seconds_ ? "s" : "ms";
    return counted.shows_value ? name_of(counted.summary.unit) : "samples";
}

std::string figure_style::title(size_t klass) const
{
    if (!shows_value(klass))
        return unit(klass);
    return strf("{} {}", printable(sampled_.report_event_of(klass).summary.name), unit(klass));
}

std::string figure_style::text(size_t klass, const tally& amount) const
{
    if (!shows_value(klass))
        return std::to_string(amount.count);
    return strf("{:>{}}", value_text(klass, amount.value), value_widths_[klass]);
}

std::string figure_style::value_text(size_t klass, u64 value) const
{
    if (value == 0 || !sampled_.report_event_of(klass).shows_time())
        return std::to_string(value);
    const auto nanoseconds_in_unit = static_cast<double>(in_seconds_ ? second : millisecond);
    return strf("{:.{}f}", static_cast<double>(value) / nanoseconds_in_unit, decimals_);
}

} // namespace op

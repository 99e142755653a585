#pragma once

#include "libpp/profile/profile.h"

namespace op {

/// The figure that text shows beside a percentage: the number of samples, or for an event that shows its
/// value, that. All of a report's times have one unit.
class figure_style {
public:
    explicit figure_style(const profile& sampled);

    bool shows_value(size_t klass) const { return sampled_.report_event_of(klass).shows_value; }
    /// "samples", "ms", "s", "bytes" or "events".
    const char* unit(size_t klass) const;
    /// "samples", or the event and the unit, as in "off-cpu ms".
    std::string title(size_t klass) const;
    /// Values are padded on the left to `value_width`, so that their digits line up.
    std::string text(size_t klass, const tally& amount) const;
    /// The length of the class's total; 0 if it shows samples.
    size_t value_width(size_t klass) const { return value_widths_[klass]; }

private:
    std::string value_text(size_t klass, u64 value) const;

    const profile& sampled_;
    bool in_seconds_ = false;
    int decimals_ = 0;
    std::vector<size_t> value_widths_;
};

} // namespace op

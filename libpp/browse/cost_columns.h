#pragma once

#include "libpp/browse/pages.h"
#include "libpp/output/figures.h"

namespace op::browse {

/// The figures at the start of a row: its own samples or time, their share, and the share with all that it
/// calls.
class cost_columns {
public:
    /// The last column is left out if it would only repeat the one before it for all of `costs`.
    cost_columns(const snapshot& all, const chosen_samples& chosen, const std::vector<cost>& costs = {});

    bool has_totals() const { return has_totals_; }
    std::vector<column> titles() const;
    /// A row with these figures. They are blank if it has no samples at all.
    page_row row_for(const cost& spent) const;
    /// "1234 samples" or "310.4 ms".
    std::string in_words(const tally& amount) const;
    /// "12.34%".
    std::string share(const tally& amount) const;

private:
    std::string figure(const tally& amount) const;

    const chosen_samples& chosen_;
    figure_style style_;
    bool has_totals_;
};

/// For the column of images: the base name, or with -f the path.
std::string image_cell(const binary& holder, const page_request& request);

} // namespace op::browse

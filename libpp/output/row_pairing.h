#pragma once

#include "libpp/output/difference.h"

namespace op {

/// The fields are those of a `comparison`.
struct paired_rows {
    std::vector<difference_row> groups;
    std::vector<difference_row> symbols;
    std::vector<std::unique_ptr<std::vector<symbol_row>>> summed_rows;
};

/// Pairs the rows of two profiles, whatever the threshold.
paired_rows pair_rows(const profile& before, const profile& after, layout how);

} // namespace op

#pragma once

#include "libpp/output/difference.h"
#include "libpp/output/row_keys.h"

namespace op {

/// The first three fields are those of a `comparison`.
struct paired_rows {
    std::vector<difference_row> groups;
    std::vector<difference_row> symbols;
    std::vector<std::unique_ptr<std::vector<symbol_row>>> summed_rows;
    std::map<strings, size_t> group_numbers;      ///< in `groups`, by the labels' values
    std::map<pairing_key, size_t> symbol_numbers; ///< in `symbols`
};

/// Pairs the rows of two profiles, whatever the threshold. The new profile's come first, in its order.
paired_rows pair_rows(const profile& before, const profile& after, layout how, const row_keys& keys);

} // namespace op

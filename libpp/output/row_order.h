#pragma once

#include "libpp/output/layout.h"

/// Which rows a report shows, and in which order.
namespace op {

/// The keys of a list such as "image,vma". Throws on an unknown one.
std::vector<sort_key> parse_sort_keys(const std::string& list);

/// Whether the share in at least one class reaches `threshold` percent.
bool passes_threshold(const tallies& counts, const tallies& totals, double threshold);
/// The first class decides, and then the sum of all classes.
bool has_more_samples(const tallies& left, const tallies& right);

/// Sorts rows that have `counts`, largest first unless `reverse`. Equal rows keep their order.
template <typename Row>
void sort_by_samples(std::vector<Row>& rows, bool reverse)
{
    std::stable_sort(rows.begin(), rows.end(), [&](const Row& left, const Row& right) {
        return reverse ? has_more_samples(right.counts, left.counts)
                       : has_more_samples(left.counts, right.counts);
    });
}

/// Those of `rows` that -i, -e and the threshold leave, in the layout's order.
std::vector<const symbol_row*> arrange_rows(const profile& sampled, const std::vector<symbol_row>& rows,
                                            const layout& how);

} // namespace op

#pragma once

#include "libpp/output/layout.h"

/// Which rows a report shows, and in which order.
namespace op {

/// The keys of a list such as "image,vma". Throws on an unknown one.
std::vector<sort_key> parse_sort_keys(const std::string& list);

/// Whether the share in at least one class reaches `threshold` percent.
bool passes_threshold(const tallies& counts, const tallies& totals, double threshold);
/// By the total time or else the value in the first class, and then by the weight in all.
bool has_more_samples(const profile& sampled, const tallies& left, const tallies& right);

/// Sorts rows that have `counts`, largest first unless `reverse`. Equal rows keep their order.
template <typename Row>
void sort_by_samples(const profile& sampled, std::vector<Row>& rows, bool reverse)
{
    std::stable_sort(rows.begin(), rows.end(), [&](const Row& left, const Row& right) {
        return reverse ? has_more_samples(sampled, right.counts, left.counts)
                       : has_more_samples(sampled, left.counts, right.counts);
    });
}

/// Those of `rows` that -i, -e and the threshold leave, in the layout's order, whatever their groups.
std::vector<const symbol_row*> arrange_rows(const profile& sampled, const std::vector<symbol_row>& rows,
                                            const layout& how);

/// The groups that have samples and reach the threshold, largest first unless the layout reverses that.
/// Without
/// --by, it is always the one group.
std::vector<u32> arrange_groups(const profile& sampled, const layout& how);

/// A group, and the symbols that are shown under it.
struct row_section {
    u32 group;
    std::vector<const symbol_row*> rows;
};

/// Deals arranged rows out to the arranged groups.
std::vector<row_section> split_by_group(const profile& sampled, const std::vector<const symbol_row*>& rows,
                                        const layout& how);

} // namespace op

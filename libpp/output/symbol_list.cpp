#include "libpp/output/symbol_list.h"

namespace op {
namespace {

/// As arrange_rows(), with the inclusive samples deciding the order and the threshold.
std::vector<const symbol_row*> arrange_by_inclusive(const profile& sampled, const call_graph& graph,
                                                    const layout& how)
{
    std::vector<symbol_row> totals = graph.rows;
    for (size_t number = 0; number < totals.size(); ++number)
        totals[number].counts = graph.entries[number].inclusive;
    std::vector<const symbol_row*> arranged;
    for (const symbol_row* total : arrange_rows(sampled, totals, how)) {
        const auto number = static_cast<size_t>(total - totals.data());
        arranged.push_back(&graph.rows[number]);
    }
    return arranged;
}

} // namespace

symbol_list::symbol_list(const profile& sampled, const layout& how) : sampled_(sampled)
{
    std::vector<const symbol_row*> shown;
    if (how.inclusive) {
        graph_ = build_call_graph(sampled);
        shown = arrange_by_inclusive(sampled, *graph_, how);
    } else if (how.symbols) {
        shown = arrange_rows(sampled, sampled.rows, how);
    }
    sections_ = split_by_group(sampled, shown, how);
}

const tallies* symbol_list::inclusive_of(const symbol_row& row) const
{
    return graph_ ? &graph_->entry_of(row).inclusive : nullptr;
}

} // namespace op

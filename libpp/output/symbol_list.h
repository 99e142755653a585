#pragma once

#include "libpp/output/call_graph.h"
#include "libpp/output/row_order.h"

namespace op {

/// The rows of a plain or an inclusive list of symbols, as text, CSV and JSON show them.
class symbol_list {
public:
    symbol_list(const profile& sampled, const layout& how);
    symbol_list(const symbol_list&) = delete;
    symbol_list& operator=(const symbol_list&) = delete;

    /// With --inclusive, these also hold the functions that only call others.
    const std::vector<symbol_row>& all_rows() const { return graph_ ? graph_->rows : sampled_.rows; }
    /// The groups and rows to show: sorted, and without those that the filters and the threshold hide. A
    /// layout without symbols gets the groups alone.
    const std::vector<row_section>& sections() const { return sections_; }
    /// Null without --inclusive.
    const tallies* inclusive_of(const symbol_row& row) const;

private:
    const profile& sampled_;
    std::optional<call_graph> graph_;
    std::vector<row_section> sections_;
};

} // namespace op

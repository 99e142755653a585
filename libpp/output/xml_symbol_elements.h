#pragma once

#include "libpp/output/call_graph.h"
#include "libpp/output/xml_symbols.h"

namespace op {

/// Adds the <module> element of an image.
xml_node add_xml_module(xml_node parent, const binary& described);

/// Makes an XML report's <symbol> elements, with their callers and callees for --callgraph, and enters what
/// they refer to in the tables.
class xml_symbol_elements {
public:
    xml_symbol_elements(const profile& sampled, const layout& how, const xml_classes& classes,
                        xml_symbols& tables);

    /// The rows that the other methods take. With --callgraph, they include functions that only call others.
    const std::vector<symbol_row>& rows() const { return graph_ ? graph_->rows : sampled_.rows; }
    /// Whether the symbol has samples, or makes calls, in one of these classes.
    bool is_shown(const symbol_row& row, const class_numbers& wanted) const;
    void add_symbol(xml_node parent, const symbol_row& row, const class_numbers& wanted);

private:
    xml_node add_reference(xml_node parent, u32 function_number);
    void add_detail_range(xml_node node, const symbol_row& row, const class_numbers& wanted);
    void add_calls(xml_node list, const symbol_row& row, const call_graph::calls& calls,
                   const class_numbers& wanted);

    const profile& sampled_;
    const layout& how_;
    const xml_classes& classes_;
    xml_symbols& tables_;
    std::optional<call_graph> graph_;
};

} // namespace op

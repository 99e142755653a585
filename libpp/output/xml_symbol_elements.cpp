#include "libpp/output/xml_symbol_elements.h"

namespace op {

xml_node add_xml_module(xml_node parent, const binary& described)
{
    const xml_node node = parent.append_child("module");
    add_attribute(node, "name", described.path);
    return node;
}

xml_symbol_elements::xml_symbol_elements(const profile& sampled, const layout& how,
                                         const xml_classes& classes, xml_symbols& tables)
    : sampled_(sampled), how_(how), classes_(classes), tables_(tables)
{
    if (how.call_graph)
        graph_ = build_call_graph(sampled);
}

bool xml_symbol_elements::is_shown(const symbol_row& row, const class_numbers& wanted) const
{
    if (has_samples_in(row.counts, wanted))
        return true;
    if (!graph_)
        return false;
    return std::ranges::any_of(graph_->entry_of(row).callees,
                               [&](const auto& callee) { return has_samples_in(callee.second, wanted); });
}

void xml_symbol_elements::add_symbol(xml_node parent, const symbol_row& row, const class_numbers& wanted)
{
    xml_node node = add_reference(parent, row.function);
    if (how_.details)
        add_detail_range(node, row, wanted);
    if (graph_) {
        const call_graph::entry& entry = graph_->entry_of(row);
        add_calls(node.append_child("callers"), row, entry.callers, wanted);
        const xml_node callees = node.append_child("callees");
        add_calls(callees, row, entry.callees, wanted);
        const xml_node self = add_reference(callees, row.function);
        add_attribute(self, "self", "true");
        classes_.add_counts(self, entry.self, wanted);
    }
    classes_.add_counts(node, row.counts, wanted);
}

xml_node xml_symbol_elements::add_reference(xml_node parent, u32 function_number)
{
    const xml_node node = parent.append_child("symbol");
    add_attribute(node, "idref", tables_.id_of(function_number));
    return node;
}

void xml_symbol_elements::add_detail_range(xml_node node, const symbol_row& row, const class_numbers& wanted)
{
    const u32 id = tables_.id_of(row.function);
    const size_t first = tables_.detail_count(id);
    for (const address_row& address : row.addresses)
        for (const size_t klass : wanted)
            if (address.counts[klass].count != 0)
                tables_.add_detail(id, address, klass);
    if (tables_.detail_count(id) > first) {
        add_attribute(node, "detaillo", first);
        add_attribute(node, "detailhi", tables_.detail_count(id) - 1);
    }
}

void xml_symbol_elements::add_calls(xml_node list, const symbol_row& row, const call_graph::calls& calls,
                                    const class_numbers& wanted)
{
    const std::vector<symbol_row>& all_rows = rows();
    for (const auto& [other_row, counts] : calls) {
        if (!has_samples_in(counts, wanted))
            continue;
        const u32 other = all_rows[other_row].function;
        const bool is_in_same_image =
            sampled_.functions[other].binary == sampled_.functions[row.function].binary;
        const xml_node parent = is_in_same_image ? list : add_xml_module(list, sampled_.binary_of(other));
        classes_.add_counts(add_reference(parent, other), counts, wanted);
    }
}

} // namespace op

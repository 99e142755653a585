#include "libpp/output/xml_symbols.h"

namespace op {

void xml_symbols::add_detail(u32 id, const address_row& address, size_t klass)
{
    details_[id].push_back({&address, klass});
}

size_t xml_symbols::detail_count(u32 id) const
{
    const auto found = details_.find(id);
    return found == details_.end() ? 0 : found->second.size();
}

void xml_symbols::add_tables(xml_node root, const xml_classes& classes) const
{
    xml_node symbol_table = root.append_child("symboltable");
    for (u32 id = 0; id < functions_.size(); ++id) {
        const function& described = sampled_.functions[functions_[id]];
        const xml_node node = symbol_table.append_child("symboldata");
        add_attribute(node, "id", id);
        add_attribute(node, "name", described.name);
        add_location(node, described.declared, "");
        add_attribute(node, "startingaddr", format_address(described.start.value));
    }
    if (!how_.details)
        return;
    const xml_node detail_table = root.append_child("detailtable");
    const xml_node bytes_table = root.append_child("bytestable");
    for (const auto& [id, details] : details_) {
        add_details(detail_table, id, classes);
        add_code(bytes_table, id);
    }
}

void xml_symbols::add_location(xml_node node, const source_line& where, const std::string& implied_file) const
{
    if (!how_.debug_info || where.line == 0)
        return;
    if (where.file != implied_file)
        add_attribute(node, "file", printable(where.file));
    add_attribute(node, "line", where.line);
}

void xml_symbols::add_details(xml_node table, u32 id, const xml_classes& classes) const
{
    const function& described = sampled_.functions[functions_[id]];
    const std::vector<detail>& details = details_.at(id);
    xml_node list = table.append_child("symboldetails");
    add_attribute(list, "id", id);
    for (size_t number = 0; number < details.size(); ++number) {
        const auto& [address, klass] = details[number];
        const site& place = sampled_.sites[address->site];
        const xml_node node = list.append_child("detaildata");
        add_attribute(node, "id", number);
        add_attribute(node, "vmaoffset", format_address(sampled_.shown_address(place)));
        add_location(node, place.frames[0].where, described.declared.file);
        classes.add_count(node, klass, address->counts[klass]);
    }
}

void xml_symbols::add_code(xml_node table, u32 id) const
{
    const function& described = sampled_.functions[functions_[id]];
    if (!described.found || described.stands_for_variants) // the latter is several pieces of code
        return;
    std::string digits = to_hex(described.source->code_of(*described.found));
    if (digits.empty())
        return;
    for (char& digit : digits)
        digit = static_cast<char>(std::toupper(digit));
    xml_node node = table.append_child("bytes");
    add_attribute(node, "id", id);
    node.text() = ("\n" + digits).c_str();
}

} // namespace op

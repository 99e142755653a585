#include "libpp/output/event_help.h"

#include <sstream>

#include <pugixml.hpp>

namespace op {
namespace {

std::string event_help_xml(const std::string& cpu, const std::vector<event_help>& events)
{
    pugi::xml_document document;
    pugi::xml_node root = document.append_child("help_events");
    root.append_attribute("schemaversion") = "1.1";
    pugi::xml_node header = root.append_child("header");
    header.append_attribute("title") = cpu.c_str();
    header.append_attribute("doc") = "ophelp(1)";
    for (const event_help& e : events) {
        pugi::xml_node node = root.append_child("event");
        node.append_attribute("event_name") = e.name.c_str();
        node.append_attribute("desc") = e.description.c_str();
        node.append_attribute("counter_mask") = "0xffffff";
        node.append_attribute("min_count") = std::to_string(e.least_count).c_str();
        pugi::xml_node masks = e.masks.empty() ? pugi::xml_node() : node.append_child("unit_masks");
        masks.append_attribute("default") = 0;
        masks.append_attribute("category") = "bitmask";
        for (const event_help::mask& mask : e.masks) {
            pugi::xml_node one = masks.append_child("unit_mask");
            one.append_attribute("mask") = std::to_string(mask.code).c_str();
            one.append_attribute("desc") = mask.text.c_str();
        }
    }
    std::ostringstream text;
    document.save(text);
    return text.str();
}

} // namespace

void write_event_help(const std::string& cpu, const std::vector<event_help>& events, bool as_xml, output& out)
{
    if (as_xml)
        return out.write(event_help_xml(cpu, events));
    out.print("opsuite: available events for CPU type \"{}\"\n\n", printable(cpu));
    for (const event_help& e : events) {
        out.print("{}: (counter: all)\n\t{} (min count: {})\n", e.name, e.description, e.least_count);
        for (const event_help::mask& mask : e.masks)
            out.print("\t{:#04x}: {}\n", mask.code, mask.text);
    }
}

} // namespace op

#include "libpp/output/event_help.h"

#include <sstream>

#include <pugixml.hpp>

namespace op {
namespace {

void add_unit_masks(pugi::xml_node event_node, const std::vector<event_help::mask>& masks)
{
    pugi::xml_node list = event_node.append_child("unit_masks");
    list.append_attribute("default") = 0;
    list.append_attribute("category") = "bitmask";
    for (const event_help::mask& mask : masks) {
        pugi::xml_node node = list.append_child("unit_mask");
        node.append_attribute("mask") = std::to_string(mask.code).c_str();
        node.append_attribute("desc") = mask.text.c_str();
    }
}

/// In the schema of OProfile's ophelp.
void write_event_help_xml(const std::string& cpu, const std::vector<event_help>& events, output& out)
{
    constexpr const char* any_counter = "0xffffff"; // the kernel assigns the counters
    pugi::xml_document document;
    pugi::xml_node root = document.append_child("help_events");
    root.append_attribute("schemaversion") = "1.1";
    pugi::xml_node header = root.append_child("header");
    header.append_attribute("title") = cpu.c_str();
    header.append_attribute("doc") = "ophelp(1)";
    for (const event_help& described : events) {
        pugi::xml_node node = root.append_child("event");
        node.append_attribute("event_name") = described.name.c_str();
        node.append_attribute("desc") = described.description.c_str();
        node.append_attribute("counter_mask") = any_counter;
        node.append_attribute("min_count") = std::to_string(described.least_count).c_str();
        if (!described.masks.empty())
            add_unit_masks(node, described.masks);
    }
    std::ostringstream text;
    document.save(text);
    out.write(text.str());
}

void write_event_help_text(const std::string& cpu, const std::vector<event_help>& events, output& out)
{
    out.print("opsuite: available events for CPU type \"{}\"\n\n", printable(cpu));
    for (const event_help& described : events) {
        out.print("{}: (counter: all)\n\t{} (min count: {})\n", described.name, described.description,
                  described.least_count);
        for (const event_help::mask& mask : described.masks)
            out.print("\t{:#04x}: {}\n", mask.code, mask.text);
    }
}

} // namespace

void write_event_help(const std::string& cpu, const std::vector<event_help>& events, bool as_xml, output& out)
{
    if (as_xml)
        write_event_help_xml(cpu, events, out);
    else
        write_event_help_text(cpu, events, out);
}

} // namespace op

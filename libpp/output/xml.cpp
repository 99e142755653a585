// The XML report, in version 3.1 of OProfile's schema.
#include "libpp/output/header.h"
#include "libpp/output/report.h"
#include "libpp/output/xml_rows.h"

#include <set>
#include <sstream>

namespace op {
namespace {

void add_machine_attributes(xml_node root, const profile& sampled)
{
    const std::vector<const recording_info*> machines = distinct_cpus(sampled);
    interner<std::string> architectures;
    interner<std::string> processors;
    for (const recording_info* machine : machines) {
        architectures.add(machine->architecture);
        processors.add(machine->cpu_name);
    }
    std::set<i32> cpus;
    for (const sample_class& one : sampled.classes)
        cpus.insert(one.cpu);

    add_attribute(root, "cputype", printable(join(architectures.values(), ", ")));
    add_attribute(root, "processor", printable(join(processors.values(), ", ")));
    if (sampled.classes[0].cpu >= 0)
        add_attribute(root, "separatedcpus", cpus.size());
    add_attribute(root, "mhz", strf("{}", static_cast<double>(machines.front()->cpu_khz) / 1000));
}

/// The schema has no word for cgroups.
strings merged_axes(const profile_options& options)
{
    const std::pair<bool, const char*> axes[] = {{options.merge_cpu, "cpu"},
                                                 {options.merge_lib, "lib"},
                                                 {options.merge_tid, "tid"},
                                                 {options.merge_tgid, "tgid"},
                                                 {options.merge_unit_mask, "unitmask"}};
    strings names;
    for (const auto& [is_merged, name] : axes)
        if (is_merged)
            names.emplace_back(name);
    return names;
}

void add_options_element(xml_node root, const layout& how, const report_origin& origin)
{
    const xml_node node = root.append_child("options");
    const auto add_list = [&](const char* name, const strings& items, std::string_view separator = ",") {
        if (const std::string text = join(items, separator); !text.empty())
            add_attribute(node, name, printable(text));
    };
    const auto add_flag = [&](const char* name, bool is_given) {
        if (is_given)
            add_attribute(node, name, "true");
    };
    add_list("session", origin.terms, " ");
    add_flag("debuginfo", how.debug_info);
    add_flag("details", how.details);
    add_flag("excludedependent", origin.options.exclude_dependent);
    add_list("excludesymbols", origin.options.exclude_symbols);
    add_list("includesymbols", origin.options.include_symbols);
    add_list("imagepath", origin.image_path);
    add_list("merge", merged_axes(origin.options));
}

/// Some scripts read the XML as lines, so it is spaced as OProfile's is: two spaces before an element's first
/// attribute, and none before "/>".
void write_with_oprofiles_spacing(const pugi::xml_document& document, output& out)
{
    std::ostringstream stream;
    document.save(stream, "", pugi::format_indent | pugi::format_no_declaration);
    const std::string text = stream.str();
    out.write("<?xml version=\"1.0\" ?>\n");
    constexpr std::string_view spaced_end = " />";
    for (std::string_view rest = text; !rest.empty();) {
        std::string line(take_until(rest, '\n'));
        const bool has_attributes = line.starts_with('<') && line.find('=') != std::string::npos;
        if (has_attributes)
            line.insert(line.find(' '), " ");
        if (line.ends_with(spaced_end))
            line.erase(line.size() - spaced_end.size(), 1);
        out.print("{}\n", line);
    }
}

} // namespace

void write_xml(const report& wanted, output& out)
{
    pugi::xml_document document;
    const xml_node root = document.append_child("profile");
    add_attribute(root, "schemaversion", "3.1");
    add_machine_attributes(root, wanted.sampled);
    add_attribute(root, "title", wanted.origin.command_line);
    add_options_element(root, wanted.how, wanted.origin);

    const xml_classes classes(wanted.sampled);
    xml_symbols symbols(wanted.sampled, wanted.how);
    classes.declare(root);
    add_xml_rows(root, wanted.sampled, wanted.how, classes, symbols);
    symbols.add_tables(root, classes);
    write_with_oprofiles_spacing(document, out);
}

} // namespace op

#include "libpp/output/xml_classes.h"

namespace op {

xml_classes::xml_classes(const profile& p) : p_(p)
{
    for (const sample_class& c : p.classes) {
        events_.add(c.event);
        columns_.add({c.event, c.cpu, c.cgroup});
    }
}

void xml_classes::describe(xml_node root, const layout& how, const report_request& request)
{
    const std::vector<const recording_info*> machines = distinct_cpus(p_);
    interner<std::string> architectures, processors;
    for (const recording_info* machine : machines) {
        architectures.add(machine->architecture);
        processors.add(machine->cpu_name);
    }
    set(root, "schemaversion", "3.1");
    set(root, "cputype", printable(join(architectures.values(), ", ")));
    set(root, "processor", printable(join(processors.values(), ", ")));
    interner<i32> cpus;
    for (const sample_class& c : p_.classes)
        cpus.add(c.cpu);
    if (cpus[0] >= 0)
        set(root, "separatedcpus", cpus.size());
    set(root, "mhz", strf("{}", static_cast<double>(machines.front()->cpu_khz) / 1000));
    set(root, "title", request.command_line);
    const xml_node options = root.append_child("options");
    const profile_options& o = request.options;
    strings merged;
    for (const auto& [on, word] : {std::pair(o.merge_cpu, "cpu"),
                                   {o.merge_lib, "lib"},
                                   {o.merge_tid, "tid"},
                                   {o.merge_tgid, "tgid"},
                                   {o.merge_unit_mask, "unitmask"}})
        if (on)
            merged.emplace_back(word);
    const auto flag = [](bool on) { return std::string(on ? "true" : ""); };
    for (const auto& [name, value] : {std::pair("session", join(request.terms, " ")),
                                      {"debuginfo", flag(how.debug_info)},
                                      {"details", flag(how.details)},
                                      {"excludedependent", flag(o.exclude_dependent)},
                                      {"excludesymbols", join(o.exclude_symbols, ",")},
                                      {"includesymbols", join(o.include_symbols, ",")},
                                      {"imagepath", join(request.image_path, ",")},
                                      {"merge", join(merged, ",")}})
        if (!value.empty())
            set(options, name, printable(value));
    xml_node setup = root.append_child("setup");
    for (u32 id = 0; id < events_.size(); ++id) {
        const event& e = p_.data.samples.events[events_[id]];
        const xml_node node = setup.append_child("eventsetup");
        set(node, "id", id);
        set(node, "eventname", printable(e.name));
        set(node, "unitmask", e.unit_mask);
        set(node, "setupcount", e.count);
    }
    xml_node classes = columns_.size() > 1 ? root.append_child("classes") : xml_node();
    for (u32 id = 0; classes && id < columns_.size(); ++id) {
        const auto& [event, cpu, cgroup] = columns_[id];
        const xml_node node = classes.append_child("class");
        set(node, "name", strf("c{}", id));
        if (cpu >= 0)
            set(node, "cpu", static_cast<u64>(cpu));
        if (events_.size() > 1)
            set(node, "event", events_.add(event));
        if (!cgroup.empty())
            set(node, "cgroup", cgroup);
    }
}

void xml_classes::add_count(xml_node parent, size_t klass, u64 count)
{
    xml_node node = parent.append_child("count");
    const sample_class& c = p_.classes[klass];
    if (columns_.size() > 1)
        set(node, "class", strf("c{}", columns_.add({c.event, c.cpu, c.cgroup})));
    node.text() = strf("\n{}", count).c_str();
}

} // namespace op

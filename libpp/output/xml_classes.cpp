#include "libpp/output/xml_classes.h"

namespace op {

xml_classes::xml_classes(const profile& sampled) : sampled_(sampled)
{
    for (const sample_class& one : sampled.classes)
        class_ids_.push_back(classes_.add({events_.add(one.event), one.cpu, one.cgroup}));
}

void xml_classes::declare(xml_node root) const
{
    xml_node setup = root.append_child("setup");
    for (u32 id = 0; id < events_.size(); ++id) {
        const event& counted = sampled_.data.samples.events[events_[id]];
        const xml_node node = setup.append_child("eventsetup");
        add_attribute(node, "id", id);
        add_attribute(node, "eventname", printable(counted.name));
        add_attribute(node, "unitmask", counted.unit_mask);
        add_attribute(node, "setupcount", counted.count);
    }
    if (classes_.size() <= 1)
        return;
    xml_node list = root.append_child("classes");
    for (u32 id = 0; id < classes_.size(); ++id) {
        const xml_class& declared = classes_[id];
        const xml_node node = list.append_child("class");
        add_attribute(node, "name", strf("c{}", id));
        if (declared.cpu >= 0)
            add_attribute(node, "cpu", static_cast<u64>(declared.cpu));
        if (events_.size() > 1)
            add_attribute(node, "event", declared.event_id);
        if (!declared.cgroup.empty())
            add_attribute(node, "cgroup", declared.cgroup);
    }
}

void xml_classes::add_count(xml_node parent, size_t klass, u64 count) const
{
    xml_node node = parent.append_child("count");
    if (classes_.size() > 1)
        add_attribute(node, "class", strf("c{}", class_ids_[klass]));
    node.text() = strf("\n{}", count).c_str();
}

} // namespace op

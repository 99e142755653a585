#include "libpp/output/xml_classes.h"

namespace op {

bool has_samples_in(const tallies& counts, const class_numbers& wanted)
{
    return std::ranges::any_of(wanted, [&](size_t klass) { return counts[klass].count != 0; });
}

xml_classes::xml_classes(const profile& sampled) : sampled_(sampled)
{
    for (const sample_class& one : sampled.classes)
        class_ids_.push_back(classes_.add({one.event, one.cpu, one.cgroup}));
}

void xml_classes::declare(xml_node root) const
{
    xml_node setup = root.append_child("setup");
    for (u32 id = 0; id < sampled_.events.size(); ++id) {
        const event& counted = sampled_.events[id].summary;
        const xml_node node = setup.append_child("eventsetup");
        add_attribute(node, "id", id);
        add_attribute(node, "eventname", printable(counted.name));
        add_attribute(node, "unitmask", counted.unit_mask);
        add_attribute(node, "setupcount", counted.count);
        if (sampled_.events[id].shows_value)
            add_attribute(node, "unit", name_of(counted.unit));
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
        if (sampled_.events.size() > 1)
            add_attribute(node, "event", declared.event_id);
        if (!declared.cgroup.empty())
            add_attribute(node, "cgroup", declared.cgroup);
    }
}

void xml_classes::add_count(xml_node parent, size_t klass, const tally& amount) const
{
    xml_node node = parent.append_child("count");
    if (classes_.size() > 1)
        add_attribute(node, "class", strf("c{}", class_ids_[klass]));
    const report_event& counted = sampled_.report_event_of(klass);
    if (counted.periods.size() > 1 || counted.shows_value)
        add_attribute(node, "value", amount.value);
    node.text() = strf("\n{}", amount.count).c_str();
}

void xml_classes::add_counts(xml_node parent, const tallies& counts, const class_numbers& wanted) const
{
    for (const size_t klass : wanted)
        if (counts[klass].count != 0)
            add_count(parent, klass, counts[klass]);
}

} // namespace op

#pragma once

#include "libpp/profile/profile.h"

#include <pugixml.hpp>

namespace op {

using pugi::xml_node;

/// pugixml escapes the value, which must be safe to print.
inline void add_attribute(xml_node node, const char* name, const std::string& value)
{
    node.append_attribute(name) = value.c_str();
}

inline void add_attribute(xml_node node, const char* name, u64 value)
{
    add_attribute(node, name, std::to_string(value));
}

/// The profile's classes whose counts an element shows: all, or those of one process or thread.
using class_numbers = std::vector<size_t>;

bool has_samples_in(const tallies& counts, const class_numbers& wanted);

/// The events and classes that an XML report declares, and its <count> elements, which refer to them. An XML
/// class is one of the profile's without its process and thread, since those are elements of their own.
class xml_classes {
public:
    explicit xml_classes(const profile& sampled);

    /// Adds <setup>, and <classes> if there are several.
    void declare(xml_node root) const;
    /// `klass` is one of the profile's. Where several periods are added up, the count alone gives no share,
    /// so the element also gets a value.
    void add_count(xml_node parent, size_t klass, const tally& amount) const;
    /// One for each wanted class that has samples.
    void add_counts(xml_node parent, const tallies& counts, const class_numbers& wanted) const;

private:
    struct xml_class {
        u32 event_id;
        i32 cpu;
        std::string cgroup;

        auto operator<=>(const xml_class&) const = default;
    };

    const profile& sampled_;
    interner<xml_class> classes_;
    std::vector<u32> class_ids_; ///< for each of the profile's classes, its number in `classes_`
};

} // namespace op

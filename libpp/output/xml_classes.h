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

/// The events and classes that an XML report declares, and its <count> elements, which refer to them. An XML
/// class is one of the profile's without its process and thread, since those are elements of their own.
class xml_classes {
public:
    explicit xml_classes(const profile& sampled);

    /// Adds <setup>, and <classes> if there are several.
    void declare(xml_node root) const;
    /// `klass` is one of the profile's.
    void add_count(xml_node parent, size_t klass, u64 count) const;

private:
    struct xml_class {
        u32 event_id;
        i32 cpu;
        std::string cgroup;

        auto operator<=>(const xml_class&) const = default;
    };

    const profile& sampled_;
    interner<u32> events_;
    interner<xml_class> classes_;
    std::vector<u32> class_ids_; ///< for each of the profile's classes, its number in `classes_`
};

} // namespace op

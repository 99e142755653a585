#pragma once

#include "libpp/output/writers.h"

#include <pugixml.hpp>

namespace op {

using pugi::xml_node;

inline void set(xml_node node, const char* name, const std::string& value)
{
    node.append_attribute(name) = value.c_str();
}

inline void set(xml_node node, const char* name, u64 value)
{
    set(node, name, std::to_string(value));
}

/// The head of an XML report, and the classes of counts that it declares.
class xml_classes {
public:
    explicit xml_classes(const profile& p);

    /// The root's attributes, and the elements for options, events and classes.
    void describe(xml_node root, const layout& how, const report_request& request);
    /// `klass` is one of the profile's.
    void add_count(xml_node parent, size_t klass, u64 count);

private:
    const profile& p_;
    interner<u32> events_;
    interner<std::tuple<u32, i32, std::string>> columns_; ///< threads are elements instead
};

} // namespace op

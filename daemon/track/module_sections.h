#pragma once

#include "daemon/system/system_view.h"
#include "libutil++/proc/modules.h"

/// Where the sections of a loaded module lie.
namespace op {

struct section_start {
    u64 address;
    std::string name; ///< empty if this stands for the whole module
};

/// Reads /sys/module/NAME/sections, and sorts by address. Only root may read that; for others the result is
/// one section without a name, at the module's load address.
std::vector<section_start> read_section_starts(const system_view& system, const module_entry& module);

struct code_section {
    std::string name;
    u64 start, end;
};

/// The sections that hold code now. sysfs gives no sizes, so each is taken to reach to the next section, or
/// as far as the module's size allows. An end may therefore lie inside another module.
std::vector<code_section> find_code_sections(const module_entry& module,
                                             const std::vector<section_start>& sections);

} // namespace op

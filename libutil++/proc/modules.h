#pragma once

#include "libutil++/base/text.h"

namespace op {

/// One line of /proc/modules. The address is 0 for a reader who may not see it.
struct module_entry {
    std::string name;
    runtime_address base;
    u64 size = 0;
    bool loading = false; ///< its init function has not returned yet

    bool operator==(const module_entry&) const = default;
};

/// Lines that do not parse are left out.
std::vector<module_entry> parse_modules(std::string_view text);

/// The name that the kernel gives a module's file: "/x/snd-hda.ko.xz" is "snd_hda".
std::string module_name_of(std::string_view path);
/// Whether the path ends in .ko, compressed or not.
bool is_module_file(std::string_view path);
/// Whether the kernel fills this section with stubs when it loads the module. In the .ko it is a placeholder.
bool is_stub_section(std::string_view section);
/// Whether the kernel frees this section when the module has finished loading. sysfs goes on listing it.
bool is_init_section(std::string_view section);

} // namespace op

#pragma once

#include "libutil++/base/text.h"

namespace op {

/// One line of /proc/PID/maps.
struct maps_entry {
    runtime_address start, end;
    file_offset offset;
    u64 device = 0;
    u64 inode = 0;
    bool executable = false;
    std::string name;
};

/// Lines that do not parse are left out.
std::vector<maps_entry> parse_maps(std::string_view text);

/// The mapping with exactly this name, such as "[vdso]" or "[vectors]".
std::optional<maps_entry> find_mapping(std::string_view maps_text, std::string_view name);

/// The value of a "Key: value" line, as in /proc/PID/status, /proc/meminfo and /proc/cpuinfo.
std::string_view find_field(std::string_view text, std::string_view key);

} // namespace op

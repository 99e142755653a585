#include "libutil++/proc/maps.h"

#include <sys/sysmacros.h>

namespace op {
namespace {

/// The kernel escapes only newlines in a mapping's path.
std::string unescaped_mapping_name(std::string_view escaped)
{
    constexpr std::string_view newline = "\\012";
    std::string name(escaped);
    for (size_t at = name.find(newline); at != std::string::npos; at = name.find(newline, at))
        name.replace(at, newline.size(), "\n");
    return name;
}

/// "START-END rwxp OFFSET MAJOR:MINOR INODE   NAME", where the name may be missing or hold blanks.
std::optional<maps_entry> parse_maps_line(std::string_view line)
{
    constexpr size_t execute_position = 2;
    const auto start = parse_number(take_until(line, '-'), 16);
    const auto end = parse_number(take_word(line), 16);
    const std::string_view permissions = take_word(line);
    const auto offset = parse_number(take_word(line), 16);
    const auto device_major = parse_number(trim(take_until(line, ':')), 16);
    const auto device_minor = parse_number(take_word(line), 16);
    const auto inode = parse_number(take_word(line));
    const bool has_all_numbers = start && end && offset && device_major && device_minor && inode;
    if (!has_all_numbers || *start >= *end || permissions.size() <= execute_position)
        return std::nullopt;
    while (line.starts_with(' '))
        line.remove_prefix(1);
    return maps_entry{
        .start = runtime_address(*start),
        .end = runtime_address(*end),
        .offset = file_offset(*offset),
        .device = makedev(static_cast<unsigned>(*device_major), static_cast<unsigned>(*device_minor)),
        .inode = *inode,
        .executable = permissions[execute_position] == 'x',
        .name = unescaped_mapping_name(line),
    };
}

} // namespace

std::vector<maps_entry> parse_maps(std::string_view text)
{
    std::vector<maps_entry> entries;
    while (!text.empty()) {
        auto entry = parse_maps_line(take_until(text, '\n'));
        if (entry)
            entries.push_back(std::move(*entry));
    }
    return entries;
}

std::optional<maps_entry> find_mapping(std::string_view maps_text, std::string_view name)
{
    for (maps_entry& entry : parse_maps(maps_text))
        if (entry.name == name)
            return std::move(entry);
    return std::nullopt;
}

std::string_view find_field(std::string_view text, std::string_view key)
{
    while (!text.empty()) {
        std::string_view line = take_until(text, '\n');
        const std::string_view line_key = trim(take_until(line, ':'));
        if (line_key == key)
            return trim(line);
    }
    return {};
}

} // namespace op

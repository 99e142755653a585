#include "libutil++/proc/maps.h"

#include <sys/sysmacros.h>

namespace op {

std::vector<maps_entry> parse_maps(std::string_view text)
{
    std::vector<maps_entry> entries;
    while (!text.empty()) {
        std::string_view line = take_until(text, '\n');
        const auto start = parse_number(take_until(line, '-'), 16);
        const auto end = parse_number(take_word(line), 16);
        const std::string_view permissions = take_word(line);
        const auto offset = parse_number(take_word(line), 16);
        const auto high = parse_number(trim(take_until(line, ':')), 16);
        const auto low = parse_number(take_word(line), 16);
        const auto inode = parse_number(take_word(line));
        if (!start || !end || *start >= *end || permissions.size() < 3 || !offset || !high || !low || !inode)
            continue;
        std::string name(line.substr(std::min(line.size(), line.find_first_not_of(' '))));
        // The kernel escapes only a newline.
        for (size_t at = 0; (at = name.find("\\012", at)) != std::string::npos;)
            name.replace(at, 4, "\n");
        entries.push_back({runtime_address(*start), runtime_address(*end), file_offset(*offset),
                           makedev(static_cast<unsigned>(*high), static_cast<unsigned>(*low)), *inode,
                           permissions[2] == 'x', std::move(name)});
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
        if (trim(take_until(line, ':')) == key)
            return trim(line);
    }
    return {};
}

} // namespace op

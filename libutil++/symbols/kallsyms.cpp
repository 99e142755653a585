#include "libutil++/symbols/kallsyms.h"

#include "libutil++/base/error.h"
#include "libutil++/os/file.h"

#include <array>

namespace op {
namespace {

constexpr u32 most_kallsyms_lines = 4'000'000;

/// A line as the kernel writes it for itself, which can be cut at its two spaces.
std::optional<kallsyms_line> parse_plain_line(std::string_view line)
{
    static constexpr auto digit_values = [] {
        std::array<u8, 256> values{};
        for (size_t c = 0; c < values.size(); ++c)
            values[c] = static_cast<u8>(std::string_view("0123456789abcdef").find(static_cast<char>(c)));
        return values;
    }();
    const size_t gap = line.size() > 8 && line[8] == ' ' ? 8 : 16;
    if (line.size() <= gap + 3 || line[gap] != ' ' || line[gap + 1] <= ' ' || line[gap + 2] != ' ' ||
        line.back() <= ' ' || line.find(' ', gap + 3) != std::string_view::npos ||
        line.find('\t', gap + 3) != std::string_view::npos)
        return std::nullopt;
    u64 address = 0, all = 0;
    for (const char c : line.substr(0, gap)) {
        address = address << 4 | digit_values[static_cast<u8>(c)];
        all |= digit_values[static_cast<u8>(c)];
    }
    return all < 16 ? std::optional(kallsyms_line{address, line[gap + 1], line.substr(gap + 3)})
                    : std::nullopt;
}

} // namespace

std::optional<kallsyms_line> parse_kallsyms_line(std::string_view line)
{
    if (const auto plain = parse_plain_line(line))
        return plain;
    const auto address = parse_number(take_word(line), 16);
    const std::string_view type = take_word(line);
    const std::string_view name = take_word(line);
    std::string_view owner = trim(line);
    if (!address || type.size() != 1 || name.empty())
        return std::nullopt;
    if (!owner.empty()) {
        if (owner.size() < 3 || owner.front() != '[' || owner.back() != ']')
            return std::nullopt;
        owner = owner.substr(1, owner.size() - 2);
    }
    return kallsyms_line{*address, type[0], name, owner};
}

u64 kallsyms::landmark(std::string_view name) const
{
    const auto found = landmarks.find(name);
    return found == landmarks.end() ? 0 : found->second;
}

kallsyms read_kallsyms(int fd, std::string_view name)
{
    kallsyms result;
    u32 number = 0;
    read_lines(fd, name, [&](std::string_view text) {
        const size_t length = text.size() + 1;
        if (++number > most_kallsyms_lines)
            fail("{} has more than the limit of {} lines", name, most_kallsyms_lines);
        if (number == 1 && text.starts_with("\xef\xbb\xbf"))
            text.remove_prefix(3);
        if (trim(text).empty())
            return;
        const auto line = parse_kallsyms_line(text);
        if (!line)
            fail("{}: line {} is malformed; expected 'ADDRESS TYPE NAME [MODULE]', as in /proc/kallsyms",
                 name, number);
        if (line->owner.empty() && result.tagged.empty())
            result.kernel_bytes += length;
        if (line->address == 0)
            return;
        result.hidden = false;
        if (!line->owner.empty()) {
            auto table = result.tagged.find(line->owner);
            if (table == result.tagged.end())
                table = result.tagged.emplace(line->owner, kallsyms_table()).first;
            table->second.add(*line);
            return;
        }
        if (line->name[0] == '_' && (is_section_edge(line->name) || ends_kernel_code(line->name)) &&
            line->name.find("text") != std::string_view::npos)
            result.landmarks.emplace(line->name, line->address);
        result.kernel.add(*line);
    });
    result.kernel.finish();
    for (auto& [owner, table] : result.tagged)
        table.finish();
    return result;
}

} // namespace op

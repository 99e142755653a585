#include "libutil++/symbols/kallsyms.h"

#include "libutil++/base/error.h"
#include "libutil++/os/file.h"

#include <array>

namespace op {
namespace {

constexpr u32 most_kallsyms_lines = 4'000'000;

constexpr u8 not_a_hex_digit = 0xff;
constexpr std::array<u8, 256> hex_digit_values = [] {
    constexpr std::string_view digits = "0123456789abcdef";
    std::array<u8, 256> values{};
    values.fill(not_a_hex_digit);
    for (size_t value = 0; value < digits.size(); ++value)
        values[static_cast<u8>(digits[value])] = static_cast<u8>(value);
    return values;
}();

/// Takes only lower-case digits, and has no branch for each, so it is faster than parse_number().
std::optional<u64> parse_kallsyms_address(std::string_view digits)
{
    u64 address = 0;
    u8 all_values = 0;
    for (const char digit : digits) {
        const u8 value = hex_digit_values[static_cast<u8>(digit)];
        address = address << 4 | value;
        all_values |= value;
    }
    if (all_values == not_a_hex_digit)
        return std::nullopt;
    return address;
}

/// The fast path, for a line without a module, exactly as the kernel writes it: 8 or 16 digits, a space, the
/// type, a space and the name. Nothing for any other line.
std::optional<kallsyms_line> parse_plain_line(std::string_view line)
{
    constexpr size_t digits_32_bit = 8;
    constexpr size_t digits_64_bit = 16;
    const bool is_32_bit = line.size() > digits_32_bit && line[digits_32_bit] == ' ';
    const size_t digits = is_32_bit ? digits_32_bit : digits_64_bit;
    const size_t type_position = digits + 1;
    const size_t name_position = type_position + 2;
    if (line.size() <= name_position)
        return std::nullopt;

    const char type = line[type_position];
    const std::string_view name = line.substr(name_position);
    const bool type_stands_alone =
        line[type_position - 1] == ' ' && type > ' ' && line[type_position + 1] == ' ';
    const bool name_is_one_word = name.back() > ' ' && name.find(' ') == std::string_view::npos &&
                                  name.find('\t') == std::string_view::npos;
    if (!type_stands_alone || !name_is_one_word)
        return std::nullopt;
    const auto address = parse_kallsyms_address(line.substr(0, digits));
    if (!address)
        return std::nullopt;
    return kallsyms_line{*address, type, name};
}

/// Whether the symbol marks the start or end of one of the kernel's text sections.
bool is_text_landmark(std::string_view name)
{
    if (!name.starts_with('_'))
        return false;
    const bool is_edge = is_section_edge(name) || ends_kernel_code(name);
    return is_edge && name.find("text") != std::string_view::npos;
}

void add_kallsyms_line(kallsyms& all, const kallsyms_line& line)
{
    if (line.address == 0) // hidden by kptr_restrict
        return;
    all.hidden = false;
    if (line.owner.empty()) {
        if (is_text_landmark(line.name))
            all.landmarks.emplace(line.name, line.address);
        all.kernel.add(line);
        return;
    }
    auto table = all.tagged.find(line.owner);
    if (table == all.tagged.end())
        table = all.tagged.emplace(line.owner, kallsyms_table()).first;
    table->second.add(line);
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
        const bool is_bracketed_name = owner.size() > 2 && owner.front() == '[' && owner.back() == ']';
        if (!is_bracketed_name)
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

kallsyms read_kallsyms(int fd, std::string_view name,
                       const std::function<void(const kallsyms_line&)>& on_tagged_line,
                       std::atomic<size_t>* progress)
{
    kallsyms result;
    u32 line_number = 0;
    read_lines(fd, name, [&](std::string_view text) {
        const size_t length_with_newline = text.size() + 1;
        ++line_number;
        if (line_number > most_kallsyms_lines)
            fail("{} has more than the limit of {} lines", name, most_kallsyms_lines);
        if (line_number == 1)
            text = without_byte_order_mark(text);
        if (trim(text).empty())
            return;
        const auto line = parse_kallsyms_line(text);
        if (!line)
            fail("{}: line {} is malformed; expected 'ADDRESS TYPE NAME [MODULE]', as in /proc/kallsyms",
                 name, line_number);
        const bool precedes_all_modules = line->owner.empty() && result.tagged.empty();
        if (precedes_all_modules)
            result.kernel_bytes += length_with_newline;
        if (progress)
            progress->store(static_cast<size_t>(result.kernel_bytes), std::memory_order_relaxed);
        add_kallsyms_line(result, *line);
        const bool is_in_tagged = !line->owner.empty() && line->address != 0;
        if (is_in_tagged && on_tagged_line)
            on_tagged_line(*line);
    });
    result.kernel.finish();
    for (auto& [owner, table] : result.tagged)
        table.finish();
    return result;
}

} // namespace op

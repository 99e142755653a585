#include "libutil++/base/text.h"

#include "libutil++/base/format.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include <fnmatch.h>

namespace op {
namespace {

bool is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/// The length of the harmless character that starts `text`, or 0.
size_t harmless_length(std::string_view text)
{
    const auto first = static_cast<u8>(text[0]);
    if (first < 0x80)
        return first >= 0x20 && first != 0x7f ? 1 : 0;
    const auto length = static_cast<size_t>(std::countl_one(first));
    if (length < 2 || length > 4 || length > text.size())
        return 0;
    u32 code = first & (0x7fU >> length);
    for (size_t i = 1; i < length; ++i) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    const u32 least = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;
    const bool reorders_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    const bool no_character =
        (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff || code > 0x10ffff;
    return code < least || reorders_text || no_character ? 0 : length;
}

} // namespace

std::string_view trim(std::string_view text)
{
    while (!text.empty() && is_blank(text.front()))
        text.remove_prefix(1);
    while (!text.empty() && is_blank(text.back()))
        text.remove_suffix(1);
    return text;
}

std::string lower(std::string_view text)
{
    std::string result(text);
    for (char& c : result)
        c = static_cast<char>(std::tolower(static_cast<u8>(c)));
    return result;
}

std::string_view take_until(std::string_view& text, char separator)
{
    const std::string_view taken = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(text.size(), taken.size() + 1));
    return taken;
}

std::string_view take_line(std::string_view& text)
{
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(
        std::min(text.size(), line.size() + (text.substr(line.size()).starts_with("\r\n") ? 2 : 1)));
    return line;
}

std::string_view take_word(std::string_view& text)
{
    size_t start = 0;
    while (start < text.size() && is_blank(text[start]))
        ++start;
    size_t end = start;
    while (end < text.size() && !is_blank(text[end]))
        ++end;
    const std::string_view word = text.substr(start, end - start);
    text.remove_prefix(end);
    return word;
}

strings split_list(std::string_view text, char separator)
{
    strings items;
    std::string item;
    for (size_t i = 0; i <= text.size(); ++i) {
        if (i == text.size() || text[i] == separator) {
            if (!trim(item).empty())
                items.emplace_back(trim(item));
            item.clear();
        } else {
            if (text[i] == '\\' && i + 1 < text.size() && text[i + 1] == separator)
                ++i;
            item += text[i];
        }
    }
    return items;
}

std::string join_list(const strings& items)
{
    strings escaped(items.size());
    for (size_t i = 0; i < items.size(); ++i)
        for (const char c : items[i])
            escaped[i].append(c == ',' ? "\\" : "").append(1, c);
    return join(escaped, ",");
}

void append_list(strings& list, std::string_view text)
{
    for (std::string& item : split_list(text))
        list.push_back(std::move(item));
}

std::string join(const strings& items, std::string_view separator)
{
    std::string result;
    for (const std::string& item : items)
        result.append(&item == items.data() ? "" : separator).append(item);
    return result;
}

std::string_view base_name(std::string_view path)
{
    return path.substr(path.rfind('/') + 1);
}

std::string folder_of(std::string_view path)
{
    const size_t slash = path.rfind('/');
    return std::string(path.substr(0, slash == std::string_view::npos ? 0 : slash));
}

std::optional<u64> parse_number(std::string_view text, int base)
{
    if (text.starts_with("0x") || text.starts_with("0X")) {
        text.remove_prefix(2);
        base = 16;
    }
    u64 value = 0;
    const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value, base);
    if (problem != std::errc() || end != text.data() + text.size())
        return std::nullopt;
    return value;
}

std::string to_hex(std::string_view bytes)
{
    std::string result;
    for (const char byte : bytes)
        result += strf("{:02x}", static_cast<u8>(byte));
    return result;
}

bool glob_matches(const std::string& pattern, const std::string& text)
{
    return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

bool any_glob_matches(const strings& patterns, const std::string& text)
{
    return std::any_of(patterns.begin(), patterns.end(),
                       [&](auto& pattern) { return glob_matches(pattern, text); });
}

std::string printable(std::string_view bytes)
{
    const auto plain_end =
        std::find_if(bytes.begin(), bytes.end(), [](char c) { return c < ' ' || c > '~'; });
    std::string result(bytes.begin(), plain_end);
    bytes.remove_prefix(result.size());
    while (!bytes.empty()) {
        const size_t length = harmless_length(bytes);
        if (length == 0)
            result += strf("\\x{:02x}", static_cast<u8>(bytes[0]));
        else
            result += bytes.substr(0, length);
        bytes.remove_prefix(std::max<size_t>(length, 1));
    }
    return result;
}

} // namespace op

#include "libutil++/base/text.h"

#include "libutil++/base/format.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include <fnmatch.h>

namespace op {
namespace {

/// isspace() of the C locale, but inline.
bool is_blank(char character)
{
    return character == ' ' || (character >= '\t' && character <= '\r');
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

std::string_view without_byte_order_mark(std::string_view text)
{
    constexpr std::string_view mark = "\xef\xbb\xbf";
    return text.substr(text.starts_with(mark) ? mark.size() : 0);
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
    text.remove_prefix(line.size());
    if (text.starts_with('\r'))
        text.remove_prefix(1);
    if (text.starts_with('\n'))
        text.remove_prefix(1);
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
    const auto end_item = [&] {
        if (!trim(item).empty())
            items.emplace_back(trim(item));
        item.clear();
    };
    for (const char character : text) {
        if (character != separator)
            item += character;
        else if (item.ends_with('\\'))
            item.back() = separator;
        else
            end_item();
    }
    end_item();
    return items;
}

std::string join_list(const strings& items)
{
    strings escaped_items;
    for (const std::string& item : items) {
        std::string& escaped = escaped_items.emplace_back();
        for (const char character : item) {
            if (character == ',')
                escaped += '\\';
            escaped += character;
        }
    }
    return join(escaped_items, ",");
}

void append_list(strings& list, std::string_view text)
{
    for (std::string& item : split_list(text))
        list.push_back(std::move(item));
}

std::string join(const strings& items, std::string_view separator)
{
    std::string result;
    for (size_t i = 0; i < items.size(); ++i) {
        if (i != 0)
            result += separator;
        result += items[i];
    }
    return result;
}

std::string_view base_name(std::string_view path)
{
    const size_t slash = path.rfind('/');
    return slash == std::string_view::npos ? path : path.substr(slash + 1);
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

} // namespace op

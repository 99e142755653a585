#include "libutil++/base/text_width.h"

namespace op {
namespace {

constexpr std::string_view cut_mark = "...";

bool continues_character(char byte)
{
    return (static_cast<u8>(byte) & 0xc0) == 0x80;
}

/// The bytes of the longest run of whole characters that fits, at the text's start or at its end.
size_t bytes_that_fit(std::string_view text, size_t columns, bool at_start)
{
    size_t fitting = 0;
    for (size_t bytes = 1; bytes <= text.size(); ++bytes) {
        const size_t border = at_start ? bytes : text.size() - bytes;
        if (border != text.size() && continues_character(text[border]))
            continue;
        const size_t width = columns_of(text.substr(at_start ? fitting : border, bytes - fitting));
        if (width > columns)
            break;
        columns -= width;
        fitting = bytes;
    }
    return fitting;
}

} // namespace

size_t columns_of(std::string_view text)
{
    // fmt pads by the width on the screen, which is never more than the number of bytes.
    const size_t padding = strf("{:<{}}", text, text.size()).size() - text.size();
    return text.size() - padding;
}

std::string with_end_cut(std::string_view text, size_t columns)
{
    if (columns_of(text) <= columns)
        return std::string(text);
    const std::string_view mark = cut_mark.substr(0, columns);
    return strf("{}{}", text.substr(0, bytes_that_fit(text, columns - mark.size(), true)), mark);
}

std::string with_start_cut(std::string_view text, size_t columns)
{
    if (columns_of(text) <= columns)
        return std::string(text);
    const std::string_view mark = cut_mark.substr(0, columns);
    return strf("{}{}", mark, text.substr(text.size() - bytes_that_fit(text, columns - mark.size(), false)));
}

strings wrapped_lines(std::string_view text, size_t columns)
{
    constexpr size_t widest_character = 2;
    strings lines;
    do {
        size_t end = bytes_that_fit(text, std::max(columns, widest_character), true);
        const size_t blank = text.rfind(' ', end);
        if (end < text.size() && blank != std::string_view::npos && blank != 0)
            end = blank;
        lines.emplace_back(text.substr(0, end));
        text.remove_prefix(std::min(text.find_first_not_of(' ', end), text.size()));
    } while (!text.empty());
    return lines;
}

} // namespace op

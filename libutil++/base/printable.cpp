// printable(), of text.h.
#include "libutil++/base/text.h"

#include <algorithm>
#include <bit>

namespace op {
namespace {

struct utf8_character {
    char32_t code_point;
    size_t length;
};

bool is_printable_ascii(char32_t code_point)
{
    return code_point >= ' ' && code_point <= '~';
}

/// The character at the start of `text`. Nothing if its bytes are cut short, or are an overlong encoding.
std::optional<utf8_character> decode_utf8(std::string_view text)
{
    // A lead byte has as many leading ones as its character has bytes, or none for ASCII. Each continuation
    // byte is 10xxxxxx.
    constexpr size_t longest_character = 4;
    constexpr char32_t lowest_of_length[longest_character + 1] = {0, 0, 0x80, 0x800, 0x10000};
    constexpr int bits_per_continuation = 6;
    const auto leading_ones = [](u8 byte) { return static_cast<size_t>(std::countl_one(byte)); };
    const auto payload = [&](u8 byte) { return byte & (0xffU >> leading_ones(byte)); };

    const auto lead = static_cast<u8>(text[0]);
    const size_t length = leading_ones(lead);
    if (length == 0)
        return utf8_character{lead, 1};
    if (length == 1 || length > longest_character || length > text.size())
        return std::nullopt;
    char32_t code_point = payload(lead);
    for (const char byte : text.substr(1, length - 1)) {
        const auto continuation = static_cast<u8>(byte);
        if (leading_ones(continuation) != 1)
            return std::nullopt;
        code_point = code_point << bits_per_continuation | payload(continuation);
    }
    if (code_point < lowest_of_length[length])
        return std::nullopt;
    return utf8_character{code_point, length};
}

bool is_safe_to_show(char32_t code_point)
{
    constexpr std::pair<char32_t, char32_t> unsafe_ranges[] = {
        {0x0000, 0x001f},       // C0 controls
        {0x007f, 0x009f},       // DEL and C1 controls
        {0x2028, 0x202e},       // line and paragraph separators, bidirectional embeddings and overrides
        {0x2066, 0x2069},       // bidirectional isolates
        {0xd800, 0xdfff},       // UTF-16 surrogates
        {0xfffe, 0xffff},       // noncharacters, which XML forbids
        {0x110000, UINT32_MAX}, // beyond Unicode
    };
    return std::ranges::none_of(unsafe_ranges, [&](const auto& range) {
        return code_point >= range.first && code_point <= range.second;
    });
}

} // namespace

std::string printable(std::string_view bytes)
{
    // Nearly all text is plain ASCII, which needs no decoding.
    const auto ascii_end = std::find_if(bytes.begin(), bytes.end(),
                                        [](char byte) { return !is_printable_ascii(static_cast<u8>(byte)); });
    std::string result(bytes.begin(), ascii_end);
    bytes.remove_prefix(result.size());
    while (!bytes.empty()) {
        const auto character = decode_utf8(bytes);
        if (character && is_safe_to_show(character->code_point)) {
            result += bytes.substr(0, character->length);
            bytes.remove_prefix(character->length);
        } else {
            result += strf("\\x{:02x}", static_cast<u8>(bytes[0]));
            bytes.remove_prefix(1);
        }
    }
    return result;
}

} // namespace op

#include "libpp/browse/keys.h"

#include "libutil++/os/process.h"

namespace op::browse {
namespace {

constexpr char escape_byte = '\033';
/// At 300 baud, a byte takes a third of this.
constexpr i64 escape_delay = 100 * millisecond;
/// After this, the start of a sequence is forgotten.
constexpr i64 longest_gap = 2 * second;

/// For what follows CSI or SS3. Modifiers, as in "1;5A", are ignored.
std::optional<key_kind> key_of_sequence(std::string_view parameters, char last)
{
    using enum key_kind;
    static const std::map<std::string, key_kind> keys = {
        {"A", up},    {"B", down},  {"C", right},    {"D", left},       {"H", home},   {"F", end},
        {"M", enter}, {"P", help},  {"Z", back_tab}, {"1~", home},      {"7~", home},  {"4~", end},
        {"8~", end},  {"[A", help}, {"5~", page_up}, {"6~", page_down}, {"11~", help},
    };
    const bool is_named_by_number = last == '~' || parameters == "[";
    const auto found = keys.find(strf("{}{}", is_named_by_number ? take_until(parameters, ';') : "", last));
    return found == keys.end() ? std::nullopt : std::optional(found->second);
}

key key_of_byte(char byte)
{
    switch (byte) {
    case '\r':
    case '\n':
        return {key_kind::enter};
    case '\b':
    case '\177':
        return {key_kind::backspace};
    case '\t':
        return {key_kind::tab};
    default:
        return {key_kind::character, byte};
    }
}

} // namespace

std::vector<key> key_decoder::decode(std::string_view bytes, i64 now)
{
    std::vector<key> keys;
    const bool escape_stayed_alone = bytes.empty() && deadline() && now >= *deadline();
    if (escape_stayed_alone) {
        keys.push_back({key_kind::escape});
        state_ = state::after_lone_escape;
    }
    const bool follows_escape = state_ == state::after_escape || state_ == state::after_lone_escape;
    if (!follows_escape && now - last_byte_time_ > longest_gap)
        state_ = state::ground;
    for (const char byte : bytes) {
        take(byte, keys);
        last_byte_time_ = now;
    }
    return keys;
}

std::optional<i64> key_decoder::deadline() const
{
    return state_ == state::after_escape ? std::optional(last_byte_time_ + escape_delay) : std::nullopt;
}

void key_decoder::take(char byte, std::vector<key>& keys)
{
    const state before = std::exchange(state_, state::ground);
    const bool is_control = static_cast<u8>(byte) < ' ';
    if (before == state::in_sequence && !is_control)
        return take_in_sequence(byte, keys);

    const bool follows_escape = before == state::after_escape || before == state::after_lone_escape;
    if (follows_escape && (byte == '[' || byte == 'O')) {
        was_lone_escape_ = before == state::after_lone_escape;
        parameters_.clear();
        state_ = state::in_sequence;
        return;
    }
    if (before == state::after_escape)
        keys.push_back({key_kind::escape});

    const bool ends_crlf = before == state::after_return && byte == '\n';
    if (byte == escape_byte)
        state_ = state::after_escape;
    else if (byte != '\0' && !ends_crlf)
        keys.push_back(key_of_byte(byte));
    if (byte == '\r')
        state_ = state::after_return;
}

void key_decoder::take_in_sequence(char byte, std::vector<key>& keys)
{
    constexpr size_t most_parameter_bytes = 32;
    const bool starts_linux_function_key = byte == '[' && parameters_.empty();
    const bool is_last = byte >= '@' && !starts_linux_function_key;
    if (!is_last) {
        parameters_ += byte;
        if (parameters_.size() < most_parameter_bytes)
            state_ = state::in_sequence;
        return;
    }
    const std::optional<key_kind> kind = key_of_sequence(parameters_, byte);
    if (kind && was_lone_escape_)
        keys.push_back({key_kind::escape_withdrawn});
    if (kind)
        keys.push_back({*kind});
}

} // namespace op::browse

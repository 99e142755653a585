#pragma once

#include "libutil++/base/text.h"

namespace op::browse {

enum class key_kind : u8 {
    character,
    up,
    down,
    left,
    right,
    page_up,
    page_down,
    home,
    end,
    enter,
    escape,
    backspace,
    tab,
    back_tab,
    help,
    /// The last `escape` was none, but the start of a sequence whose rest came late.
    escape_withdrawn,
};

struct key {
    key_kind kind = key_kind::character;
    char character = 0; ///< a byte, which may be a control character or a part of a UTF-8 one

    bool operator==(const key&) const = default;
};

/// Turns the bytes of a keyboard into keys. It knows the sequences of all common terminals at once, since on
/// a serial line TERM seldom names the real one. Times are in nanoseconds.
class key_decoder {
public:
    /// The keys that are complete with these bytes, or with the passing of time if there are none.
    std::vector<key> decode(std::string_view bytes, i64 now);
    /// When decode() is due even without bytes, since an Esc will have stayed alone.
    std::optional<i64> deadline() const;

private:
    enum class state : u8 { ground, after_return, after_escape, after_lone_escape, in_sequence };

    void take(char byte, std::vector<key>& keys);
    void take_in_sequence(char byte, std::vector<key>& keys);

    state state_ = state::ground;
    std::string parameters_; ///< of the sequence so far
    bool was_lone_escape_ = false;
    i64 last_byte_time_ = 0;
};

} // namespace op::browse

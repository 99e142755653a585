#pragma once

#include "libpp/browse/keys.h"
#include "libpp/browse/screen.h"
#include "libpp/browse/terminal_rescue.h"
#include "libutil++/os/process.h"

namespace op::browse {

/// The whole screen of the terminal on stdout, and the keyboard on stdin if that is a terminal too. However
/// the program ends or is suspended, the terminal is left as it was found. Call find_terminal_type() first.
class terminal {
public:
    terminal();
    terminal(const terminal&) = delete;
    terminal& operator=(const terminal&) = delete;
    ~terminal();

    /// Takes up any change of the window's size.
    window_size size();
    /// Sends only what has changed.
    void show(const screen& wanted);
    /// Makes the next show() send everything.
    void forget_contents();
    /// Moves the cursor to the status line, where a `progress` may then write.
    void park_cursor();

    /// Waits for keys, for a change of the window, or until `deadline` on the monotonic clock. Nothing if the
    /// terminal has gone.
    std::optional<std::vector<key>> wait_for_keys(std::optional<i64> deadline);

private:
    signal_pipe resizes_;
    terminal_rescue rescue_;
    key_decoder decoder_;
    bool has_keyboard_;
    bool has_colours_ = false;
};

} // namespace op::browse

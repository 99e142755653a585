#pragma once

#include <string>

/// What terminfo says of the terminal on stdout.
namespace op::browse {

/// Makes sure that ncurses will find a description of the terminal. Where the machine has none of a common
/// type, as a bare board has none at all, a built-in one of the VT100 serves. For a type that is dumb or
/// unknown this throws, unless `takes_any`.
void find_terminal_type(bool takes_any);

// These two need a started ncurses, and the number of the screen's lines.

/// Takes the terminal from any state that drawing leaves it in to a plain one, with the cursor on an empty
/// line.
std::string farewell_sequence(int height);
/// What endwin() leaves undone: on a serial line, the window may be higher than the region that ncurses set.
std::string scroll_region_reset(int height);

} // namespace op::browse

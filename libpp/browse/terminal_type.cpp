#include "libpp/browse/terminal_type.h"

#include "libutil++/base/error.h"
#include "libutil++/base/text.h"

#include <unistd.h>

#define NCURSES_NOMACROS
#include <curses.h>
#include <term.h> // it makes a macro of each capability's name, such as `lines`, so this file is compiled alone

namespace op::browse {
namespace {

/// The compiled description, in the form "hex:..." that TERMINFO may hold in place of a folder.
constexpr const char* built_in_vt100 = OPSUITE_VT100;

enum class description : u8 { missing, too_poor, usable };

description look_up(const std::string& type)
{
    int found = 0;
    if (setupterm(type.c_str(), STDOUT_FILENO, &found) != OK)
        return found == 1 ? description::too_poor : description::missing;
    const bool can_draw = cursor_address != nullptr && clear_screen != nullptr;
    del_curterm(cur_term);
    return can_draw ? description::usable : description::too_poor;
}

bool understands_vt100(const std::string& type)
{
    return type.empty() || any_glob_matches({"vt[1-5][0-9][0-9]*", "xterm*", "screen*", "tmux*", "linux*",
                                             "ansi*", "rxvt*", "putty*", "alacritty*", "foot*", "wezterm*",
                                             "st-*", "konsole*", "gnome*", "minicom*"},
                                            type);
}

/// Empty for a capability that the terminal lacks.
std::string bytes_of(const char* capability)
{
    static std::string sent;
    sent.clear();
    if (capability)
        tputs(capability, 1, [](int byte) {
            sent += static_cast<char>(byte);
            return byte;
        });
    return sent;
}

/// terminfo can only set a region of a known height.
std::string whole_window_scrolls()
{
    const bool is_like_vt100 =
        change_scroll_region && std::string_view(change_scroll_region).starts_with("\033[");
    return is_like_vt100 ? "\033[r" : "";
}

std::string move_to_last_line(int height)
{
    return bytes_of(tiparm(cursor_address, height - 1, 0));
}

} // namespace

void find_terminal_type(bool takes_any)
{
    const char* const variable = std::getenv("TERM");
    const std::string type = variable ? variable : "";
    const description found = type.empty() ? description::missing : look_up(type);
    if (found == description::usable)
        return;
    if (!takes_any && found == description::too_poor)
        fail("a terminal of the type TERM={} cannot move its cursor; set TERM to the real type, such as "
             "vt100 or "
             "xterm, or leave out --browse",
             type);
    if (!takes_any && !understands_vt100(type))
        fail("the terminal's type TERM={} is unknown here; set TERM to vt100 or xterm", type);
    setenv("TERM", "vt100", 1);
    setenv("TERMINFO", built_in_vt100, 1);
}

std::string farewell_sequence(int height)
{
    return bytes_of(exit_attribute_mode) + bytes_of(orig_pair) + bytes_of(enter_am_mode) +
           whole_window_scrolls() + move_to_last_line(height) + bytes_of(clr_eol) + bytes_of(cursor_normal) +
           bytes_of(exit_ca_mode);
}

std::string scroll_region_reset(int height)
{
    return exit_ca_mode ? "" : whole_window_scrolls() + move_to_last_line(height);
}

} // namespace op::browse

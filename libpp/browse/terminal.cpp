#include "libpp/browse/terminal.h"

#include "libpp/browse/terminal_type.h"
#include "libutil++/base/error.h"

#include <clocale>
#include <cwchar>

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define NCURSES_NOMACROS // such as move() and erase()
#include <curses.h>

namespace op::browse {
namespace {

enum colour_pair : short { red_pair = 1, green_pair, yellow_pair };

bool start_colours()
{
    const char* const refusal = std::getenv("NO_COLOR");
    if ((refusal && *refusal) || !has_colors() || start_color() == ERR || use_default_colors() == ERR)
        return false;
    constexpr short own_background = -1;
    init_pair(red_pair, COLOR_RED, own_background);
    init_pair(green_pair, COLOR_GREEN, own_background);
    init_pair(yellow_pair, COLOR_YELLOW, own_background);
    return true;
}

int attributes_of(style look, bool has_colours)
{
    const auto in_colour = [&](colour_pair pair) { return has_colours ? COLOR_PAIR(pair) : 0; };
    switch (look) {
    case style::faint:
        return A_DIM;
    case style::strong:
        return A_BOLD;
    case style::warm:
        return in_colour(green_pair);
    case style::hot:
        return in_colour(red_pair) | static_cast<int>(A_BOLD);
    case style::warning:
        return in_colour(yellow_pair) | static_cast<int>(A_BOLD);
    case style::column_titles:
        return A_UNDERLINE;
    default:
        return A_NORMAL;
    }
}

/// As much of a UTF-8 text as fits by the locale's measure. A character that the locale lacks becomes "?".
std::wstring wide_text(std::string_view text, size_t room)
{
    std::wstring wide;
    while (!text.empty()) {
        const auto continues_character = [](char byte) { return (static_cast<u8>(byte) & 0xc0) == 0x80; };
        const auto length = static_cast<size_t>(
            std::find_if_not(text.begin() + 1, text.end(), continues_character) - text.begin());
        wchar_t character = 0;
        std::mbstate_t state{};
        if (std::mbrtowc(&character, text.data(), length, &state) != length || wcwidth(character) < 0)
            character = L'?';
        text.remove_prefix(length);
        const auto width = static_cast<size_t>(wcwidth(character));
        if (width > room)
            break;
        room -= width;
        if (width != 0 || !wide.empty()) // a combining mark needs a character before it
            wide += character;
    }
    return wide;
}

void draw_line(int number, const screen_line& line, bool has_colours)
{
    if (line.is_bar)
        mvhline(number, 0, ' ' | A_REVERSE, COLS);
    for (size_t index = 0; index < line.runs.size(); ++index) {
        const text_run& run = line.runs[index];
        const size_t end =
            index + 1 < line.runs.size() ? line.runs[index + 1].column : static_cast<size_t>(COLS);
        attrset(line.is_bar ? static_cast<int>(A_REVERSE) : attributes_of(run.look, has_colours));
        mvaddwstr(number, static_cast<int>(run.column),
                  wide_text(run.text, end - std::min(end, run.column)).c_str());
    }
    attrset(A_NORMAL);
}

} // namespace

terminal::terminal() : resizes_({SIGWINCH}), has_keyboard_(isatty(STDIN_FILENO) != 0)
{
    std::setlocale(LC_CTYPE, "");
    if (!newterm(nullptr, stdout, stdin))
        fail("cannot start ncurses on this terminal; set TERM to its type, such as vt100");
    rescue_.set_farewell(farewell_sequence(LINES));
    cbreak();
    noecho();
    nonl();
    typeahead(-1);
    idlok(stdscr, true); // the terminal scrolls, which a slow line needs
    has_colours_ = start_colours();
}

terminal::~terminal()
{
    move(LINES - 1, 0);
    clrtoeol();
    refresh();
    endwin();
    const std::string rest = scroll_region_reset(LINES);
    std::ignore = write(STDOUT_FILENO, rest.data(), rest.size()); // the terminal may have gone
}

window_size terminal::size()
{
    // A serial line has a size of 0 by 0. ncurses then goes by LINES and COLUMNS, or else by TERM.
    winsize window{};
    const bool is_known =
        ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_row != 0 && window.ws_col != 0;
    if (is_known && is_term_resized(window.ws_row, window.ws_col)) {
        resize_term(window.ws_row, window.ws_col);
        forget_contents();
    }
    return {static_cast<size_t>(COLS), static_cast<size_t>(LINES)};
}

void terminal::show(const screen& wanted)
{
    erase();
    for (size_t number = 0; number < wanted.lines.size(); ++number)
        draw_line(static_cast<int>(number), wanted.lines[number], has_colours_);
    move(static_cast<int>(wanted.cursor_line), static_cast<int>(wanted.cursor_column));
    curs_set(wanted.shows_cursor ? 1 : 0);
    refresh();
}

void terminal::forget_contents()
{
    clearok(curscr, true);
}

void terminal::park_cursor()
{
    move(std::max(LINES - 2, 0), 0);
    refresh();
}

std::optional<std::vector<key>> terminal::wait_for_keys(std::optional<i64> deadline)
{
    if (const std::optional<i64> due = decoder_.deadline())
        deadline = std::min(*due, deadline.value_or(*due));
    const i64 timeout_in_ms = deadline ? std::max<i64>(*deadline - monotonic_now(), 0) / millisecond + 1 : -1;
    pollfd watched[] = {
        {has_keyboard_ ? STDIN_FILENO : -1, POLLIN, 0}, {STDOUT_FILENO, 0, 0}, {resizes_.fd(), POLLIN, 0}};
    poll(watched, std::size(watched), static_cast<int>(timeout_in_ms));
    const auto [keyboard, display, resizes] = watched;
    if (resizes.revents != 0 && resizes_.next())
        forget_contents();

    char bytes[256];
    const ssize_t count = keyboard.revents != 0 ? read(STDIN_FILENO, bytes, sizeof bytes) : 0;
    const bool is_interrupted = count < 0 && (errno == EINTR || errno == EAGAIN);
    const bool input_has_ended = keyboard.revents != 0 && count <= 0 && !is_interrupted;
    if (input_has_ended || display.revents != 0)
        return std::nullopt;
    return decoder_.decode({bytes, static_cast<size_t>(std::max<ssize_t>(count, 0))}, monotonic_now());
}

} // namespace op::browse

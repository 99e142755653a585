#include "libpp/commands/top.h"

#include "libpp/commands/watching.h"
#include "libpp/output/header.h"
#include "libutil++/base/error.h"

#include <csignal>

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

namespace op {
namespace {

// xterm's control sequences.
constexpr const char* enter_full_screen = "\033[?1049h" // the alternate screen
                                          "\033[?25l"   // no cursor
                                          "\033[?7l";   // no wrapping of long lines
constexpr const char* leave_full_screen = "\033[?7h\033[?25h\033[?1049l";
constexpr const char* clear_screen = "\033[H\033[J";
constexpr const char* clear_first_line = "\033[H\033[K";

/// The terminal's alternate screen, with keys arriving one by one and unechoed, for as long as this lives.
class full_screen {
public:
    full_screen() : has_keyboard_(tcgetattr(STDIN_FILENO, &original_) == 0)
    {
        if (has_keyboard_) {
            termios unbuffered = original_;
            unbuffered.c_lflag &= ~tcflag_t{ICANON | ECHO};
            tcsetattr(STDIN_FILENO, TCSANOW, &unbuffered);
        }
        std::fputs(enter_full_screen, stdout);
    }
    full_screen(const full_screen&) = delete;
    full_screen& operator=(const full_screen&) = delete;
    ~full_screen()
    {
        std::fputs(leave_full_screen, stdout);
        std::fflush(stdout);
        if (has_keyboard_)
            tcsetattr(STDIN_FILENO, TCSANOW, &original_);
    }

    /// -1 if stdin is no terminal.
    int keyboard_fd() const { return has_keyboard_ ? STDIN_FILENO : -1; }

private:
    termios original_{};
    bool has_keyboard_;
};

size_t rows_that_fit(const profile& sampled)
{
    constexpr size_t default_height = 24;
    constexpr size_t other_lines = 3; // the title, the column titles, and the cursor's line
    winsize size{};
    const bool knows_size = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row != 0;
    const size_t height = knows_size ? size.ws_row : default_height;
    const size_t taken = header_lines(sampled).size() + other_lines;
    return height > taken ? height - taken : 1;
}

/// The last interval, or as many as it takes to cover `period`, but none from before the clock was set back.
std::vector<time_span> latest_intervals(const std::vector<time_span>& all, i64 period)
{
    if (all.empty())
        return {};
    auto first = all.end() - 1;
    while (first != all.begin()) {
        const bool covers_period = all.back().end - first->start >= period;
        const bool clock_was_set_back = (first - 1)->start > first->start;
        if (covers_period || clock_was_set_back)
            break;
        --first;
    }
    return {first, all.end()};
}

void draw_top(const opreport_request& request, report_source& source, const std::vector<time_span>& intervals,
              output& out)
{
    const profile sampled = intervals.empty() ? profile() : source.read({.only = intervals});
    out.print("{}opreport --top: updated as samples are stored; q quits\n", clear_screen);
    if (sum_of(sampled.totals).count == 0) {
        out.write(sampled.idle_samples != 0 ? "Idle.\n" : "Waiting for samples.\n");
    } else {
        layout how = request.how;
        how.most_rows = rows_that_fit(sampled);
        how.call_graph = false; // its blocks would not fit
        request.format().write({sampled, how, request.origin()}, out);
    }
    if (!sampled.data.warnings.empty())
        out.print("{}{}", clear_first_line, printable(sampled.data.warnings[0]));
    out.flush();
}

} // namespace

void run_top(const opreport_request& request, report_source& source)
{
    if (isatty(STDOUT_FILENO) == 0)
        fail("--top needs a terminal; use --follow in a script");
    const signal_pipe signals({SIGINT, SIGTERM, SIGHUP, SIGWINCH});
    const full_screen screen;
    output out;
    std::optional<std::vector<time_span>> drawn;
    wake_reason woken_by = wake_reason::timeout;
    while (woken_by != wake_reason::quit) {
        const std::vector<time_span> latest = latest_intervals(intervals_now(source), request.period);
        if (drawn != latest || woken_by == wake_reason::resize)
            draw_top(request, source, latest, out);
        drawn = latest;
        woken_by = wait_for_next_poll(signals, screen.keyboard_fd());
    }
}

} // namespace op

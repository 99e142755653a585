#include "libpp/commands/opreport.h"
#include "libpp/output/writers.h"
#include "libpp/profile/explain.h"
#include "libpp/select/sessions.h"
#include "libpp/select/times.h"
#include "libutil++/base/error.h"
#include "libutil++/os/process.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

namespace op {
namespace {

/// The terminal's other screen, with keys arriving one by one, for as long as this lives.
class full_screen {
public:
    full_screen() : has_keys_(tcgetattr(STDIN_FILENO, &before_) == 0)
    {
        termios raw = before_;
        raw.c_lflag &= ~tcflag_t{ICANON | ECHO};
        if (has_keys_)
            tcsetattr(STDIN_FILENO, TCSANOW, &raw);
        std::fputs("\033[?1049h\033[?25l\033[?7l", stdout); // and no cursor, and no wrapping of long lines
    }
    full_screen(const full_screen&) = delete;
    full_screen& operator=(const full_screen&) = delete;
    ~full_screen()
    {
        std::fputs("\033[?7h\033[?25h\033[?1049l", stdout);
        std::fflush(stdout);
        if (has_keys_)
            tcsetattr(STDIN_FILENO, TCSANOW, &before_);
    }
    int keys() const { return has_keys_ ? STDIN_FILENO : -1; }

private:
    termios before_{};
    bool has_keys_;
};

enum class wake { timeout, resize, quit };

wake wait_a_moment(const signal_pipe& signals, int keys)
{
    pollfd watched[] = {{signals.fd(), POLLIN, 0}, {keys, POLLIN, 0}};
    poll(watched, 2, 250);
    char key = 'q';
    if (watched[1].revents != 0 && (read(keys, &key, 1) != 1 || key == 'q' || key == 'Q'))
        return wake::quit;
    const auto signal = signals.next();
    return !signal ? wake::timeout : *signal == SIGWINCH ? wake::resize : wake::quit;
}

/// None for the moment in which --reset has taken the session away.
std::vector<time_span> intervals_now(const report_source& source)
{
    try {
        return source.intervals();
    } catch (const error&) {
        if (std::all_of(source.sessions().begin(), source.sessions().end(), is_folder))
            return source.intervals();
        return {};
    }
}

void draw_top(opreport_request request, report_source& source, const std::vector<time_span>& intervals,
              output& out)
{
    const profile p = intervals.empty() ? profile() : source.read({.only = intervals});
    out.write("\033[H\033[Jopreport --top: updated as samples are stored; q quits\n");
    if (p.rows.empty()) {
        out.write(p.idle_samples != 0 ? "Idle.\n" : "Waiting for samples.\n");
    } else {
        winsize size{};
        const size_t height =
            ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row != 0 ? size.ws_row : 24;
        request.how.most_rows = height - std::min(height - 1, header_lines(p).size() + 3);
        write_symbol_text(p, request.how, out);
    }
    if (!p.data.warnings.empty())
        out.print("\033[H\033[K{}", printable(p.data.warnings[0]));
    out.flush();
}

int run_top(const opreport_request& request, report_source& source)
{
    if (isatty(STDOUT_FILENO) == 0)
        fail("--top needs a terminal; use --follow in a script");
    const signal_pipe signals({SIGINT, SIGTERM, SIGHUP, SIGWINCH});
    const full_screen screen;
    output out;
    std::optional<std::vector<time_span>> drawn;
    for (wake why = wake::timeout; why != wake::quit; why = wait_a_moment(signals, screen.keys())) {
        std::vector<time_span> latest = intervals_now(source);
        // The last interval, or as many as --interval covers.
        auto first = latest.end() - (latest.empty() ? 0 : 1);
        while (first != latest.begin() && latest.back().end - first->start < request.period &&
               (first - 1)->start <= first->start)
            --first;
        latest.erase(latest.begin(), first);
        if (drawn != latest || why == wake::resize)
            draw_top(request, source, latest, out);
        drawn = latest;
    }
    return 0;
}

} // namespace

int run_periodic_report(const opreport_request& request, report_source& source)
{
    if (request.top)
        return run_top(request, source);
    output out(request.output_file);
    bool first = true;
    const auto report = [&](const std::vector<time_span>& group) {
        const profile p = source.read({.only = group});
        const auto write = [&] { write_report(p, request, out, true, std::exchange(first, false)); };
        if (sum_of(p.totals).count != 0)
            out.write_then_warn(write, [&] { warn_about(p); });
        else
            warn_about(p);
    };
    const auto groups_of = [&](const std::vector<time_span>& intervals) {
        return group_into_periods(intervals, request.period != 0 ? request.period : 1);
    };
    strings damage;
    std::vector<time_span> all = source.intervals(&damage), waiting;
    for (const std::string& text : damage)
        warn(text);
    if (!request.follow) {
        for (const auto& group : groups_of(all))
            report(group);
        if (first && source.read_some().data.covered.empty())
            fail("these samples have no times, as OProfile stored none; leave out --interval");
        return 0;
    }

    const signal_pipe signals({SIGINT, SIGTERM, SIGHUP});
    // Without --since, it starts with the latest interval or period, as tail does.
    size_t seen =
        request.report.since.empty() && !all.empty() ? all.size() - groups_of(all).back().size() : 0;
    for (bool quit = false; !quit;) {
        waiting.insert(waiting.end(), all.begin() + static_cast<std::ptrdiff_t>(seen), all.end());
        const i64 last_end = all.empty() ? INT64_MIN : all.back().end;
        auto groups = groups_of(waiting);
        waiting.clear();
        if (request.period != 0 && !groups.empty()) { // the last period may not be over
            waiting = groups.back();
            groups.pop_back();
        }
        for (const auto& group : groups)
            report(group);
        quit = wait_a_moment(signals, -1) == wake::quit || last_end >= source.range().until ||
               (wall_now() > source.range().until &&
                std::none_of(source.sessions().begin(), source.sessions().end(), is_being_recorded));
        all = intervals_now(source);
        // Merging keeps an interval's end. If that is gone, the session was reset or coarsened, and the clock
        // decides.
        const auto old =
            std::find_if(all.rbegin(), all.rend(), [&](auto& span) { return span.end == last_end; });
        const auto earlier =
            std::find_if(all.rbegin(), all.rend(), [&](auto& span) { return span.start < last_end; });
        seen = static_cast<size_t>(all.rend() - (old != all.rend() ? old : earlier));
    }
    waiting.insert(waiting.end(), all.begin() + static_cast<std::ptrdiff_t>(seen), all.end());
    if (!waiting.empty())
        report(waiting);
    return 0;
}

} // namespace op

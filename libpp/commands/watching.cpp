#include "libpp/commands/watching.h"

#include "libutil++/base/error.h"

#include <csignal>

#include <poll.h>
#include <unistd.h>

namespace op {
namespace {

bool reads_quit_key(int keyboard_fd)
{
    char key = 0;
    const bool input_has_ended = read(keyboard_fd, &key, 1) != 1;
    return input_has_ended || key == 'q' || key == 'Q';
}

} // namespace

wake_reason wait_for_next_poll(const signal_pipe& signals, int keyboard_fd)
{
    constexpr int timeout_in_ms = 250;
    pollfd watched[] = {{signals.fd(), POLLIN, 0}, {keyboard_fd, POLLIN, 0}};
    poll(watched, std::size(watched), timeout_in_ms);
    const bool has_input = watched[1].revents != 0;
    if (has_input && reads_quit_key(keyboard_fd))
        return wake_reason::quit;
    const auto signal = signals.next();
    if (!signal)
        return wake_reason::timeout;
    return *signal == SIGWINCH ? wake_reason::resize : wake_reason::quit;
}

std::vector<time_span> intervals_now(const report_source& source)
{
    try {
        return source.intervals();
    } catch (const error&) {
        // If the session is back, this succeeds; if it was never away, this throws the real error.
        if (std::ranges::all_of(source.sessions(), is_folder))
            return source.intervals();
        return {};
    }
}

} // namespace op

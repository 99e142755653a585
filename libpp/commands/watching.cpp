#include "libpp/commands/watching.h"

#include "libutil++/base/error.h"

#include <poll.h>

namespace op {

bool wait_for_next_poll(const signal_pipe& signals)
{
    pollfd watched{signals.fd(), POLLIN, 0};
    poll(&watched, 1, static_cast<int>(session_poll_period / millisecond));
    return signals.next().has_value();
}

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

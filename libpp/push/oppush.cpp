#include "libpp/push/oppush.h"

#include "libpp/push/session_pusher.h"
#include "libpp/select/sessions.h"
#include "libutil++/net/http.h"

#include <unistd.h>

namespace op {
namespace {

/// From 0 to 1.
double random_fraction()
{
    return static_cast<double>(new_run()) / static_cast<double>(UINT64_MAX);
}

void push_with_retries(const push_request& request, session_pusher& pusher)
{
    for (u64 failures = 1;; ++failures) {
        const u64 sent_before = pusher.totals().intervals;
        try {
            return pusher.push(find_sessions(request.spec, request.session_dir));
        } catch (const server_error& failure) {
            if (pusher.totals().intervals != sent_before)
                failures = 1;
            if (failure.fault() != server_fault::passing || failures > request.retries)
                throw;
        }
        sleep_for(pause_after(failures, random_fraction()));
    }
}

/// A push may end at any point, so a signal needs no more than this.
void end_at_signals()
{
    for (const int signal : {SIGINT, SIGTERM, SIGHUP})
        if (!is_signal_ignored(signal))
            std::signal(signal, [](int) { _exit(0); });
}

[[noreturn]] void follow_sessions(const push_request& request, session_pusher& pusher, const std::string& url)
{
    end_at_signals();
    for (u64 failures = 0;;) {
        const u64 sent_before = pusher.totals().intervals;
        try {
            pusher.push(find_sessions(request.spec, request.session_dir));
            if (std::exchange(failures, 0) != 0)
                warn(strf("{} is up to date again", url));
            sleep_for(request.period);
        } catch (const error& failure) { // also a session that does not exist yet
            failures = pusher.totals().intervals != sent_before ? 1 : failures + 1;
            if (std::has_single_bit(failures)) // so that a week offline leaves ten lines in the log
                warn(strf("{}; oppush keeps trying", failure.what()));
            sleep_for(pause_after(failures, random_fraction()));
        }
    }
}

} // namespace

i64 pause_after(u64 failures, double chance)
{
    constexpr u64 most_doublings = 10; // 17 minutes
    const i64 longest = second << std::min(failures - 1, most_doublings);
    return static_cast<i64>(static_cast<double>(longest) * (1 + chance) / 2);
}

int run_oppush(const push_request& request, push_destination& destination)
{
    sent_intervals sent(request.state_dir, destination.url());
    session_pusher pusher(destination, sent);
    if (request.follow)
        follow_sessions(request, pusher, destination.url());
    push_with_retries(request, pusher);
    for (const std::string& session : find_sessions(request.spec, request.session_dir))
        mention_unwritten_samples(session, {});
    const push_totals& totals = pusher.totals();
    if (totals.intervals == 0)
        warn(strf("nothing is new for {}", destination.url()));
    else
        warn(strf("sent {} samples in {} interval{} to {}", totals.samples, totals.intervals,
                  totals.intervals == 1 ? "" : "s", destination.url()));
    return totals.undelivered_samples == 0 ? 0 : error::failure_status;
}

} // namespace op

#include "daemon/control/daemon.h"

#include "daemon/confine/confinement.h"
#include "daemon/control/channel.h"
#include "daemon/control/detach.h"
#include "daemon/run/recorder.h"
#include "libutil++/os/process.h"

#include <fcntl.h>
#include <unistd.h>

namespace op {
namespace {

constexpr off_t largest_log_bytes = 16 << 10;
constexpr i64 time_between_totals = 600 * second;

/// Sends stdout and stderr to samples/oprofiled.log.
void open_daemon_log(const session_dir& session)
{
    const unique_fd log = session.samples().update_file("oprofiled.log", O_APPEND);
    dup2(log.get(), STDOUT_FILENO);
    dup2(log.get(), STDERR_FILENO);
}

void empty_daemon_log_if_full()
{
    if (lseek(STDERR_FILENO, 0, SEEK_CUR) <= largest_log_bytes)
        return;
    if (ftruncate(STDERR_FILENO, 0) == 0)
        warn("the log was full, and starts again");
}

void log_totals(recorder& recording)
{
    warn(strf("{} samples so far", recording.samples_taken()));
    for (const std::string& complaint : recording.trouble().complaints())
        warn(complaint);
}

/// The reply to request_kind::status.
std::string describe_daemon_state(recorder& recording)
{
    std::string text = recording.is_sampling() ? "running\n" : "paused\n";
    for (const event& sampled : recording.source().info().events)
        text += strf("Sampling: {}\n", five_fields(sampled));
    if (const recorder::outcome problem = recording.write_problem())
        text += strf("Write error: {}\n", *problem);
    for (const std::string& complaint : recording.trouble().complaints())
        text += strf("Warning: {}\n", complaint);
    return text;
}

/// For any request but a shutdown. One that writes to the session is answered later, by the writing thread.
void serve_call(const control_call& call, recorder& recording)
{
    const auto reply_when_done = [call](const recorder::outcome& problem) {
        if (!problem)
            call.reply_success();
        else
            call.reply_failure(*problem);
    };
    switch (call.request.kind) {
    case request_kind::status:
        call.reply_success(describe_daemon_state(recording));
        break;
    case request_kind::start:
        recording.start();
        call.reply_success();
        break;
    case request_kind::stop:
        recording.stop();
        recording.flush(reply_when_done);
        break;
    case request_kind::dump:
        recording.flush(reply_when_done);
        break;
    case request_kind::reset:
        recording.reset(reply_when_done);
        break;
    case request_kind::save:
        recording.save(call.request.session_name, reply_when_done);
        break;
    default:
        call.reply_failure("the daemon does not know this request; restart it, so that it matches opcontrol");
        break;
    }
}

/// The daemon's main loop. It ends at SIGTERM, SIGINT or a shutdown request. That request is returned, since
/// it is answered only when the last samples are written.
std::optional<control_call> record_until_told_to_end(const daemon_request& request, recorder& recording,
                                                     const session_dir& session, const signal_pipe& signals,
                                                     const control_server& server)
{
    const int signals_and_clients[] = {signals.fd(), server.fd()};
    const bool has_log_file = !request.foreground;
    i64 next_totals = monotonic_now() + time_between_totals;
    while (true) {
        const bool may_have_news = recording.step(signals_and_clients);

        if (const std::optional<int> signal = may_have_news ? signals.next() : std::nullopt) {
            if (*signal == SIGTERM || *signal == SIGINT)
                return std::nullopt;
            recording.flush({});
            if (*signal == SIGHUP && has_log_file) // the log may have been rotated
                open_daemon_log(session);
        }
        if (std::optional<control_call> call = may_have_news ? server.next() : std::nullopt) {
            if (call->request.kind == request_kind::shutdown)
                return call;
            serve_call(*call, recording);
        }

        if (request.verbose && monotonic_now() >= next_totals) {
            next_totals += time_between_totals;
            log_totals(recording);
        }
        if (has_log_file)
            empty_daemon_log_if_full();
    }
}

/// `readiness` is null in the foreground.
int run_daemon_here(const daemon_request& request, readiness_pipe* readiness)
{
    const settings& chosen = request.collection.chosen;
    confine_collector({.sets_probes = !request.collection.probes.empty()});
    // Before the recorder starts its thread, which must inherit the blocked signals.
    const signal_pipe signals({SIGTERM, SIGINT, SIGHUP, SIGUSR1});
    // A write that fails is to be an error, and not the end of the daemon.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);

    session_dir session(chosen.session_dir, policy_for(chosen, /*system_wide=*/true));
    recorder recording(request.collection);
    recording.write_to(session);
    const control_server server(session.top());
    recording.source().tell_of_limits();
    if (!request.paused)
        recording.start();
    if (readiness) { // up to here, errors and warnings went to the user's terminal
        open_daemon_log(session);
        readiness->report_ready();
    }
    warn(strf("started, pid {}", getpid()));

    const std::optional<control_call> shutdown_call =
        record_until_told_to_end(request, recording, session, signals, server);
    try {
        recording.finish();
    } catch (const error& failure) {
        if (shutdown_call)
            shutdown_call->reply_failure(failure.what());
        throw;
    }
    log_totals(recording);
    if (shutdown_call)
        shutdown_call->reply_success();
    return 0;
}

} // namespace

int run_daemon(const daemon_request& request)
{
    if (request.foreground)
        return run_daemon_here(request, nullptr);
    return run_detached([&](readiness_pipe& readiness) { return run_daemon_here(request, &readiness); });
}

} // namespace op

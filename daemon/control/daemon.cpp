#include "daemon/control/daemon.h"

#include "daemon/confine/confinement.h"
#include "daemon/control/background_log.h"
#include "daemon/control/channel.h"
#include "daemon/control/daemon_files.h"
#include "daemon/control/detach.h"
#include "daemon/control/find_collector.h"
#include "daemon/run/recorder.h"
#include "libop/config/daemonrc.h"
#include "libutil++/os/process.h"

#include <unistd.h>

namespace op {
namespace {

constexpr u64 largest_log_bytes = 16 << 10;
constexpr i64 time_between_totals = 600 * second;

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
    if (recording.is_stalled())
        text += strf("Write stalled: {}\n", recording.describe_stall());
    if (const recorder::outcome problem = recording.write_problem())
        text += strf("Write error: {}\n", *problem);
    for (const std::string& complaint : recording.trouble().complaints())
        text += strf("Warning: {}\n", complaint);
    return text;
}

void reply_with(const control_call& call, const recorder::outcome& problem)
{
    if (problem)
        call.reply_failure(*problem);
    else
        call.reply_success();
}

/// For any request but a shutdown. One that writes to the session is answered later, by the writing thread.
void serve_call(const control_call& call, const settings& chosen, recorder& recording)
{
    const auto reply_when_done = std::bind_front(reply_with, call);
    switch (call.request.kind) {
    case request_kind::status:
        call.reply_success(describe_daemon_state(recording));
        break;
    case request_kind::settings:
        call.reply_success(format_daemonrc(chosen));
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
        recording.save(call.request.operand, reply_when_done);
        break;
    case request_kind::snapshot:
        recording.snapshot(call.request.operand, reply_when_done);
        break;
    case request_kind::restore:
        recording.restore(reply_when_done);
        break;
    default:
        call.reply_failure("the daemon does not know this request; restart it, so that it matches opcontrol");
        break;
    }
}

/// The daemon's main loop. It ends at SIGTERM, SIGINT or a shutdown request. That request is returned, since
/// it is answered only when the last samples are written.
std::optional<control_call> record_until_told_to_end(const daemon_request& request, recorder& recording,
                                                     const signal_pipe& signals, const control_server& server)
{
    const int signals_and_clients[] = {signals.fd(), server.fd()};
    i64 next_totals = monotonic_now() + time_between_totals;
    while (true) {
        const bool may_have_news = recording.step(signals_and_clients);

        if (const std::optional<int> signal = may_have_news ? signals.next() : std::nullopt) {
            if (*signal == SIGTERM || *signal == SIGINT)
                return std::nullopt;
            recording.flush({}); // which also opens a log that was rotated
        }
        if (std::optional<control_call> call = may_have_news ? server.next() : std::nullopt) {
            if (call->request.kind == request_kind::shutdown)
                return call;
            serve_call(*call, request.collection.chosen, recording);
        }

        if (request.verbose && monotonic_now() >= next_totals) {
            next_totals += time_between_totals;
            log_totals(recording);
        }
    }
}

/// While the last samples are written. A hung disk is given up, and so is a stalled one at a further signal.
bool gives_up_writing(recorder& recording, const signal_pipe& signals, const control_server& server)
{
    if (const std::optional<control_call> call = server.next()) {
        if (call->request.kind == request_kind::status)
            call->reply_success(describe_daemon_state(recording));
        else if (call->request.kind == request_kind::shutdown) // opcontrol then waits for the lock
            call->reply_success();
        else
            call->reply_failure("the daemon is writing its last samples, and will then end; wait for that");
    }
    const int signal = signals.next().value_or(0);
    const bool is_urged = signal == SIGTERM || signal == SIGINT;
    return recording.is_hung() || (is_urged && recording.is_stalled());
}

/// `readiness` is null in the foreground.
int run_daemon_here(const daemon_request& request, readiness_pipe* readiness)
{
    const settings& chosen = request.collection.chosen;
    confine_collector(duties_for(request.collection));
    // Before the recorder starts its thread, which must inherit the blocked signals.
    const signal_pipe signals({SIGTERM, SIGINT, SIGHUP, SIGUSR1});
    // A write that fails is to be an error, and not the end of the daemon.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);

    std::optional<background_log> log; // first, so that the folder is free before a stuck log is waited for
    session_dir session(chosen.session_dir, policy_for(chosen, /*system_wide=*/true), tenant::daemon);
    control_server server(chosen.session_dir);
    daemon_files files(session, server.name());
    recorder recording(request.collection);
    recording.write_to(session, [&files] { files.restore(); });
    recording.source().tell_of_limits();
    if (readiness) // up to here, errors and warnings went to the user's terminal
        files.open_log();
    log.emplace(readiness ? std::optional(largest_log_bytes) : std::nullopt);
    if (!request.paused)
        recording.start();
    warn(strf("started, pid {}", getpid()));
    if (readiness)
        readiness->report_ready();

    const std::optional<control_call> shutdown_call =
        record_until_told_to_end(request, recording, signals, server);
    // The socket is closed first, since a thread that is stuck in a file system can keep the process alive.
    const auto close_and_reply = [&](const recorder::outcome& problem) {
        server.close();
        if (shutdown_call)
            reply_with(*shutdown_call, problem);
    };
    recorder::outcome why_given_up;
    try {
        why_given_up =
            recording.finish(std::nullopt, [&] { return gives_up_writing(recording, signals, server); });
    } catch (const error& failure) {
        close_and_reply(failure.what());
        throw;
    }
    if (why_given_up) {
        close_and_reply(why_given_up);
        log->exit_at_once(*why_given_up);
    }
    log_totals(recording);
    log->flush();
    close_and_reply(std::nullopt);
    return 0;
}

} // namespace

int run_daemon(const daemon_request& request)
{
    refuse_second_collector(request.collection.chosen.session_dir);
    if (request.foreground)
        return run_daemon_here(request, nullptr);
    return run_detached([&](readiness_pipe& readiness) { return run_daemon_here(request, &readiness); });
}

} // namespace op

#include "daemon/control/daemon.h"

#include "daemon/control/channel.h"
#include "daemon/run/recorder.h"
#include "libutil++/os/process.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace op {
namespace {

constexpr off_t largest_log = 16 << 10;

void open_log(const session_dir& place)
{
    const unique_fd log = place.samples().update_file("oprofiled.log", O_APPEND);
    dup2(log.get(), STDOUT_FILENO);
    dup2(log.get(), STDERR_FILENO);
}

void log_totals(recorder& rec)
{
    warn(strf("{} samples so far", rec.samples_taken()));
    for (const std::string& text : rec.trouble().complaints())
        warn(text);
}

std::string status_text(recorder& rec)
{
    std::string text = rec.is_sampling() ? "running\n" : "paused\n";
    for (const event& e : rec.source().info().events)
        text += strf("Sampling: {}\n", five_fields(e));
    if (const std::string problem = rec.write_problem(); !problem.empty())
        text += strf("Write error: {}\n", problem);
    for (const std::string& complaint : rec.trouble().complaints())
        text += strf("Warning: {}\n", complaint);
    return text;
}

void serve(const control_request& request, recorder& rec)
{
    const auto answer = [request](const std::string& problem) { request.reply(problem.empty(), problem); };
    if (request.text == "status") {
        request.reply(true, status_text(rec));
    } else if (request.text == "start") {
        rec.start();
        answer("");
    } else if (request.text == "stop" || request.text == "dump") {
        if (request.text == "stop")
            rec.stop();
        rec.flush(answer);
    } else if (request.text == "reset") {
        rec.reset(answer);
    } else if (request.text.starts_with("save ")) {
        rec.save(request.text.substr(5), answer);
    } else {
        answer("the daemon does not know this request; restart it, so that it matches opcontrol");
    }
}

int serve_until_ended(const daemon_request& request, unique_fd readiness)
{
    const settings& s = request.collection.chosen;
    const signal_pipe signals({SIGTERM, SIGINT, SIGHUP, SIGUSR1});
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    const session_dir place(s.session_dir, policy_for(s, true));
    recorder rec(request.collection);
    rec.write_to(place);
    const control_server server(place.top());
    rec.source().tell_of_limits();
    if (!request.paused)
        rec.start();
    if (!request.foreground) {
        open_log(place);
        write_all(readiness.get(), "+", "to the starting process");
        readiness = {};
    }
    warn(strf("started, pid {}", getpid()));

    const int others[] = {signals.fd(), server.fd()};
    std::optional<control_request> ending;
    for (i64 next_report = monotonic_now() + 600 * second; !ending;) {
        const bool news = rec.step(others);
        const int signal = news ? signals.next().value_or(0) : 0;
        if (signal == SIGTERM || signal == SIGINT)
            break;
        if (signal != 0)
            rec.flush({});
        if (signal == SIGHUP && !request.foreground)
            open_log(place);
        if (auto next = news ? server.next() : std::nullopt; next && next->text == "shutdown")
            ending = std::move(next);
        else if (next)
            serve(*next, rec);
        if (request.verbose && monotonic_now() >= next_report) {
            next_report += 600 * second;
            log_totals(rec);
        }
        if (!request.foreground && lseek(STDERR_FILENO, 0, SEEK_CUR) > largest_log &&
            ftruncate(STDERR_FILENO, 0) == 0)
            warn("the log was full, and starts again");
    }
    try {
        rec.finish();
    } catch (const error& e) {
        if (ending)
            ending->reply(false, e.what());
        throw;
    }
    log_totals(rec);
    if (ending)
        ending->reply(true, "");
    return 0;
}

} // namespace

int run_daemon(const daemon_request& request)
{
    if (request.foreground)
        return serve_until_ended(request, {});
    // Whatever the caller left open, such as the pipe that a script reads, must not be held for months.
    for (const std::string& name : list_folder("/proc/self/fd"))
        if (const u64 fd = parse_number(name).value_or(0); fd > STDERR_FILENO)
            close(static_cast<int>(fd));
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        fail_errno("cannot start the daemon");
    unique_fd listening(ends[0]), readiness(ends[1]);
    std::signal(SIGCHLD, SIG_DFL);
    const pid_t child = fork();
    if (child < 0)
        fail_errno("cannot start the daemon");
    if (child == 0) {
        listening = {};
        setsid();
        dup2(unique_fd(open("/dev/null", O_RDONLY)).get(), STDIN_FILENO);
        if (chdir("/") != 0)
            fail_errno("cannot enter /");
        return serve_until_ended(request, std::move(readiness));
    }
    readiness = {};
    char ready = 0;
    if (TEMP_FAILURE_RETRY(read(listening.get(), &ready, 1)) == 1)
        return 0;
    int status = 0;
    waitpid(child, &status, 0);
    if (!WIFEXITED(status))
        fail("the daemon was ended by signal {} as it started", WTERMSIG(status));
    return WEXITSTATUS(status);
}

} // namespace op

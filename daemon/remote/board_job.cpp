#include "daemon/remote/board_job.h"

#include <sys/ioctl.h>
#include <unistd.h>

namespace op {
namespace {

/// The job gets a process group of its own, and none of the signal settings that it would inherit through
/// ssh.
void start_afresh_in(const std::string& folder)
{
    setsid();
    for (int signal = 1; signal < NSIG; ++signal)
        std::signal(signal, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    if (!folder.empty() && chdir(folder.c_str()) != 0)
        _exit(1);
}

} // namespace

board_job::board_job(const strings& command, const std::string& folder)
    : process_({.command = command,
                .standard_files = {input_.read.get(), output_.write.get(), errors_.write.get()},
                .signal_at_our_end = SIGHUP,
                .prepare = [&] { start_afresh_in(folder); }})
{
    input_.read = {};
    output_.write = {};
    errors_.write = {};
}

board_job::~board_job()
{
    pass_on(SIGHUP);
}

void board_job::pass_on(int signal)
{
    const bool comes_from_a_terminal = signal == SIGINT || signal == SIGQUIT || signal == SIGHUP;
    if (!process_.status())
        kill(comes_from_a_terminal ? -process_.pid() : process_.pid(), signal);
}

void board_job::give_input(std::string_view bytes)
{
    to_input_.add(bytes);
    owes_receipt_ = !bytes.empty();
    if (bytes.empty())
        input_.write = {};
}

board_job::interests board_job::what_to_poll(const message_link& link) const
{
    const auto for_output = [&](const pipe_ends& from) {
        return pollfd{link.is_full() ? -1 : from.read.get(), POLLIN, 0};
    };
    return {to_input_.interest(), for_output(output_), for_output(errors_)};
}

void board_job::send_output(pipe_ends& from, message_kind kind, message_link& link)
{
    std::string bytes = read_available(from.read.get());
    if (bytes.empty())
        from.read = {};
    else
        link.send({.kind = kind, .bytes = std::move(bytes)});
}

/// A process that the job has left behind may hold the pipe open for ever, so its end is not waited for.
void board_job::send_rest_of_output(pipe_ends& from, message_kind kind, message_link& link)
{
    int left = 0;
    if (from.read && ioctl(from.read.get(), FIONREAD, &left) == 0) {
        while (left > 0) {
            const std::string bytes = read_available(from.read.get());
            link.send({.kind = kind, .bytes = bytes});
            left = bytes.empty() ? 0 : left - static_cast<int>(bytes.size());
        }
    }
    from.read = {};
}

void board_job::serve(const interests& polled, message_link& link)
{
    const auto& [input, output, errors] = polled;
    to_input_.write_if_ready(input);
    if (owes_receipt_ && to_input_.backlog() == 0 && !to_input_.is_broken()) {
        owes_receipt_ = false;
        link.send({message_kind::input_taken});
    }
    if (output.revents != 0)
        send_output(output_, message_kind::job_output, link);
    if (errors.revents != 0)
        send_output(errors_, message_kind::job_errors, link);

    outcome_ = process_.status();
    if (outcome_) {
        send_rest_of_output(output_, message_kind::job_output, link);
        send_rest_of_output(errors_, message_kind::job_errors, link);
    }
}

} // namespace op

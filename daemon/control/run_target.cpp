#include "daemon/control/run_target.h"

#include "libutil++/base/error.h"

#include <algorithm>

#include <poll.h>
#include <unistd.h>

namespace op {
namespace {

/// timeout(1) and systemd signal us first, and the other processes a moment later.
constexpr i64 time_to_reach_the_group = 50 * millisecond;

bool is_ignored(int signal)
{
    struct sigaction current {};
    return sigaction(signal, nullptr, &current) == 0 && current.sa_handler == SIG_IGN;
}

std::vector<int> signals_to_receive(bool has_command)
{
    std::vector<int> signals{SIGINT, SIGTERM};
    if (!is_ignored(SIGHUP)) // as it is under nohup
        signals.push_back(SIGHUP);
    if (has_command)
        signals.insert(signals.end(), {SIGCHLD, SIGQUIT, SIGUSR1, SIGUSR2});
    return signals;
}

} // namespace

run_target::run_target(const strings& command, std::vector<i32> pids)
    : job_(command.empty() ? nullptr : new job{command[0], {}, held_command(command)}),
      signals_(signals_to_receive(!command.empty())), pids_(std::move(pids))
{
    std::signal(SIGXFSZ, SIG_IGN);
    std::signal(SIGPIPE, SIG_IGN);
}

void run_target::release()
{
    if (job_)
        job_->command.release();
}

void run_target::pass_on(int signal)
{
    const bool went_to_group = job_->witness.take(signal);
    const bool has_it_already = went_to_group && getpgid(pid()) == getpgrp();
    const bool is_meant_for_us = signal == SIGINT && ++interrupts_ == 2;
    if (is_meant_for_us || job_->command.status())
        return;
    if (!has_it_already)
        kill(pid(), signal);
    if (signal == SIGINT && interrupts_ == 1)
        remind_at_ = monotonic_now() + second;
}

void run_target::receive_signals()
{
    const i64 now = monotonic_now();
    while (const std::optional<int> signal = signals_.next())
        if (*signal != SIGCHLD)
            undecided_.try_emplace(*signal, now + time_to_reach_the_group);
    for (auto next = undecided_.begin(); next != undecided_.end();) {
        const auto [signal, due] = *next;
        next = due <= now ? undecided_.erase(next) : std::next(next);
        if (due <= now)
            pass_on(signal);
    }
}

bool run_target::is_over(bool may_have_news)
{
    if (!job_) {
        const auto exists = [](i32 pid) { return path_exists(strf("/proc/{}", pid)); };
        const bool have_ended = !pids_.empty() && std::none_of(pids_.begin(), pids_.end(), exists);
        return have_ended || (may_have_news && signals_.next());
    }
    if (!may_have_news && undecided_.empty() && !remind_at_)
        return false;
    receive_signals();
    if (job_->command.status() || interrupts_ >= 2)
        return true;
    if (remind_at_ && monotonic_now() >= *remind_at_) {
        remind_at_.reset();
        warn(strf("{} has not ended, and is still measured; a second Ctrl-C ends the measurement",
                  job_->name));
    }
    return false;
}

std::optional<cpu_usage> run_target::usage()
{
    return job_ && job_->command.status() ? std::optional(job_->command.usage()) : std::nullopt;
}

int run_target::wait()
{
    if (!job_)
        return 0;
    // If we left now, the shell would take the terminal away from the command.
    if (!job_->command.status())
        warn(strf("waiting for {} (pid {}) to end", job_->name, pid()));
    while (!job_->command.status()) {
        pollfd signals{fd(), POLLIN, 0};
        poll(&signals, 1, undecided_.empty() ? -1 : 10);
        receive_signals();
    }
    return job_->command.status().value_or(0);
}

} // namespace op

#include "daemon/control/run_target.h"

#include "libutil++/base/error.h"

#include <algorithm>

#include <poll.h>
#include <unistd.h>

namespace op {
namespace {

/// timeout(1) and systemd signal us first, and the other processes a moment later. So we wait this long
/// before we decide that the command has not got a signal.
constexpr i64 time_to_reach_the_group = 50 * millisecond;
constexpr int interrupts_that_end_measurement = 2;

std::vector<int> signals_to_receive(bool has_command)
{
    std::vector<int> signals{SIGINT, SIGTERM};
    if (!is_signal_ignored(SIGHUP)) // under nohup it is ignored, and must stay so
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
    // A write that fails is to be an error, and not our end. The command is forked, and keeps the defaults.
    std::signal(SIGXFSZ, SIG_IGN);
    std::signal(SIGPIPE, SIG_IGN);
}

void run_target::release()
{
    if (job_)
        job_->command.release();
}

/// Sends the signal to the command, unless that has got it already or it is meant for us.
void run_target::pass_on(int signal)
{
    const bool went_to_group = job_->witness.take(signal);
    const bool is_interrupt = signal == SIGINT;
    if (is_interrupt)
        ++interrupt_count_;
    is_hung_up_ = is_hung_up_ || (signal == SIGHUP && ends_at_hangup_);
    const bool is_meant_for_us = is_interrupt && interrupt_count_ == interrupts_that_end_measurement;
    if (is_meant_for_us || command_has_ended())
        return;

    const bool command_is_in_group = getpgid(pid()) == getpgrp();
    const bool command_has_got_it = went_to_group && command_is_in_group;
    if (!command_has_got_it)
        kill(pid(), signal);
    if (is_interrupt && interrupt_count_ == 1)
        remind_at_ = monotonic_now() + second;
}

void run_target::receive_signals()
{
    const i64 now = monotonic_now();
    while (const std::optional<int> signal = signals_.next())
        if (*signal != SIGCHLD) // that one only wakes us
            delayed_signals_.try_emplace(*signal, now + time_to_reach_the_group);

    std::vector<int> due_signals;
    for (const auto& [signal, due_time] : delayed_signals_)
        if (due_time <= now)
            due_signals.push_back(signal);
    for (const int signal : due_signals) {
        delayed_signals_.erase(signal);
        pass_on(signal);
    }
}

void run_target::remind_if_due()
{
    if (!remind_at_ || monotonic_now() < *remind_at_)
        return;
    remind_at_.reset();
    warn(strf("{} has not ended, and is still measured; a second Ctrl-C ends the measurement", job_->name));
}

/// False if none were chosen.
bool run_target::processes_have_ended() const
{
    const auto exists = [](i32 pid) { return path_exists(strf("/proc/{}", pid)); };
    return !pids_.empty() && std::none_of(pids_.begin(), pids_.end(), exists);
}

bool run_target::is_over(bool may_have_signal)
{
    if (!job_) {
        if (processes_have_ended())
            return true;
        return may_have_signal && signals_.next().has_value();
    }
    const bool has_work = may_have_signal || !delayed_signals_.empty() || remind_at_.has_value();
    if (!has_work)
        return false;
    receive_signals();
    if (command_has_ended() || is_hung_up_ || interrupt_count_ >= interrupts_that_end_measurement)
        return true;
    remind_if_due();
    return false;
}

bool run_target::take_interrupt()
{
    if (job_ && !command_has_ended()) {
        receive_signals();
        return false;
    }
    bool has_come = false;
    while (const std::optional<int> signal = signals_.next())
        if (*signal == SIGINT || *signal == SIGTERM)
            has_come = true;
    return has_come;
}

std::optional<cpu_usage> run_target::usage()
{
    if (!job_ || !command_has_ended())
        return std::nullopt;
    return job_->command.usage();
}

int run_target::wait()
{
    constexpr int no_timeout = -1;
    constexpr int milliseconds_between_looks = 10;
    if (!job_)
        return 0;
    // If we left now, the shell would take the terminal away from the command.
    if (!command_has_ended() && !is_hung_up_)
        warn(strf("waiting for {} (pid {}) to end", job_->name, pid()));
    while (!command_has_ended() && !is_hung_up_) {
        pollfd signals{fd(), POLLIN, 0};
        poll(&signals, 1, delayed_signals_.empty() ? no_timeout : milliseconds_between_looks);
        receive_signals();
    }
    return job_->command.status().value_or(shell_status_of(SIGHUP));
}

} // namespace op

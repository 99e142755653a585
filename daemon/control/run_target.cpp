#include "daemon/control/run_target.h"

#include "libutil++/format.h"

#include <algorithm>

namespace op {

run_target::run_target(const strings& command, std::vector<i32> pids)
    : command_(command.empty() ? nullptr : std::make_unique<held_command>(command)),
      signals_({SIGINT, SIGTERM, SIGHUP, SIGCHLD}), pids_(std::move(pids))
{
    std::signal(SIGXFSZ, SIG_IGN);
    std::signal(SIGPIPE, SIG_IGN);
}

void run_target::release()
{
    if (command_)
        command_->release();
}

bool run_target::is_over(bool may_have_news)
{
    if (!may_have_news && deadline_ == 0 && (command_ || pids_.empty()))
        return false;
    while (const auto signal = signals_.next()) {
        if (signal->number == SIGCHLD)
            continue;
        if (!command_)
            return true;
        if (!signal->from_terminal && !command_->status()) // the terminal has told the command itself
            kill(pid(), signal->number);
        deadline_ = deadline_ != 0 ? deadline_ : monotonic_now() + 2 * second;
    }
    if (!command_)
        return !pids_.empty() && std::none_of(pids_.begin(), pids_.end(),
                                              [](i32 pid) { return path_exists(strf("/proc/{}", pid)); });
    if (!command_->status() && deadline_ != 0 && monotonic_now() > deadline_)
        kill(pid(), SIGKILL);
    return command_->status().has_value();
}

int run_target::status()
{
    return command_ ? command_->status().value_or(0) : 0;
}

} // namespace op

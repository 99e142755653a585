#include "daemon/control/signal_witness.h"

#include "libutil++/base/error.h"
#include "libutil++/os/file.h"
#include "libutil++/proc/signals.h"

#include <csignal>
#include <cstring>

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace op {
namespace {

/// `pkill operf` must not reach the witness: that would look like a signal to the group.
void take_own_name()
{
    constexpr std::string_view name = "op-witness";
    prctl(PR_SET_NAME, name.data());
    const size_t length = read_file("/proc/self/cmdline").value_or("").size();
    std::memset(program_invocation_name, 0, length);
    name.copy(program_invocation_name, length == 0 ? 0 : length - 1);
}

/// SIGRTMIN carries the number of a pending signal that is to be forgotten.
[[noreturn]] void run_witness(pid_t parent)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_BLOCK, &signals, nullptr);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    take_own_name();
    while (getppid() == parent) {
        siginfo_t request{};
        sigemptyset(&signals);
        sigaddset(&signals, SIGRTMIN);
        if (sigwaitinfo(&signals, &request) < 0)
            continue;
        const timespec no_wait{};
        sigemptyset(&signals);
        sigaddset(&signals, request.si_value.sival_int);
        sigtimedwait(&signals, nullptr, &no_wait);
    }
    _exit(0);
}

pid_t start_witness()
{
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child < 0)
        fail_errno("cannot start a process");
    if (child == 0)
        run_witness(parent);
    return child;
}

} // namespace

signal_witness::signal_witness() : pid_(start_witness()) {}

signal_witness::~signal_witness()
{
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
}

bool signal_witness::take(int signal) const
{
    const bool has_arrived = is_signal_pending(pid_, signal);
    if (has_arrived)
        sigqueue(pid_, SIGRTMIN, {.sival_int = signal});
    return has_arrived;
}

} // namespace op

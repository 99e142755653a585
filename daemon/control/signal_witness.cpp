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

/// A forked child has its parent's name and command line. But `pkill operf` must not reach the witness, since
/// that would look like a signal to the whole group.
void take_own_name()
{
    constexpr std::string_view name = "op-witness";
    prctl(PR_SET_NAME, name.data());
    // /proc/PID/cmdline shows the memory of the arguments, which starts at argv[0].
    const size_t command_line_size = read_file("/proc/self/cmdline").value_or("").size();
    if (command_line_size == 0)
        return;
    std::memset(program_invocation_name, 0, command_line_size);
    name.copy(program_invocation_name, command_line_size - 1);
}

sigset_t set_of_one_signal(int signal)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, signal);
    return signals;
}

void discard_pending_signal(int signal)
{
    const sigset_t signals = set_of_one_signal(signal);
    const timespec no_wait{};
    sigtimedwait(&signals, nullptr, &no_wait);
}

/// Lets every signal stay pending, until the parent sends SIGRTMIN with the number of one to discard.
[[noreturn]] void run_witness(pid_t parent)
{
    sigset_t all_signals;
    sigfillset(&all_signals);
    sigprocmask(SIG_BLOCK, &all_signals, nullptr);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    take_own_name();

    const sigset_t request_signal = set_of_one_signal(SIGRTMIN);
    while (getppid() == parent) { // the parent may have ended before PR_SET_PDEATHSIG
        siginfo_t request{};
        const int received = sigwaitinfo(&request_signal, &request);
        if (received == SIGRTMIN)
            discard_pending_signal(request.si_value.sival_int);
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

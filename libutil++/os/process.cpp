#include "libutil++/os/process.h"

#include "libutil++/base/error.h"

#include <ctime>

#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace op {
namespace {

// Exit statuses as a shell gives them.
constexpr int status_cannot_execute = 126;
constexpr int status_not_found = 127;
constexpr int status_killed_by_signal = 128; ///< plus the signal's number

i64 read_clock(clockid_t clock)
{
    timespec now{};
    clock_gettime(clock, &now);
    return nanoseconds(now);
}

i64 nanoseconds_in(const timeval& time)
{
    constexpr i64 nanoseconds_per_microsecond = 1000;
    return i64{time.tv_sec} * second + i64{time.tv_usec} * nanoseconds_per_microsecond;
}

/// The child's side of a held_command. A byte on the channel releases it. A successful exec closes the
/// channel; a failed one sends its errno back.
[[noreturn]] void exec_when_released(int channel, char* const* argv)
{
    char release = 0;
    if (read(channel, &release, 1) == 1) {
        execvp(argv[0], argv);
        const int cause = errno;
        send(channel, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(status_not_found);
}

} // namespace

int shell_status_of(int wait_status)
{
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
                                  : status_killed_by_signal + WTERMSIG(wait_status);
}

i64 monotonic_now()
{
    return read_clock(CLOCK_MONOTONIC);
}

i64 wall_now()
{
    return read_clock(CLOCK_REALTIME);
}

i64 boot_time()
{
    return wall_now() - read_clock(CLOCK_BOOTTIME);
}

i64 thread_cpu_time()
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

void sleep_for(i64 duration)
{
    const timespec time{static_cast<time_t>(duration / second), static_cast<long>(duration % second)};
    nanosleep(&time, nullptr);
}

u64 raise_descriptor_limit()
{
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    const rlimit raised{limit.rlim_max, limit.rlim_max};
    const bool is_raised = setrlimit(RLIMIT_NOFILE, &raised) == 0;
    return is_raised ? raised.rlim_cur : limit.rlim_cur;
}

bool is_signal_ignored(int signal)
{
    struct sigaction current {};
    sigaction(signal, nullptr, &current);
    return current.sa_handler == SIG_IGN;
}

signal_pipe::signal_pipe(const std::vector<int>& signals)
{
    sigset_t set;
    sigemptyset(&set);
    for (const int number : signals)
        sigaddset(&set, number);
    sigprocmask(SIG_BLOCK, &set, nullptr);
    fd_ = unique_fd(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
    if (!fd_)
        fail_errno("cannot receive signals");
}

std::optional<int> signal_pipe::next() const
{
    signalfd_siginfo info{};
    if (read(fd(), &info, sizeof info) != sizeof info)
        return std::nullopt;
    return static_cast<int>(info.ssi_signo);
}

held_command::held_command(const strings& arguments) : name_(arguments.at(0))
{
    std::vector<char*> argv;
    for (const std::string& argument : arguments)
        argv.push_back(const_cast<char*>(argument.c_str()));
    argv.push_back(nullptr);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        fail_errno("cannot start", name_);
    channel_ = unique_fd(ends[0]);
    const unique_fd childs_end(ends[1]);
    std::signal(SIGCHLD, SIG_DFL); // while it is ignored, the kernel discards exit statuses
    pid_ = fork();
    if (pid_ < 0)
        fail_errno("cannot start", name_);
    if (pid_ == 0) {
        close(channel_.get());
        exec_when_released(childs_end.get(), argv.data());
    }
}

held_command::~held_command()
{
    if (channel_) { // never released: the child exits when the channel closes
        channel_ = {};
        waitpid(pid_, nullptr, 0);
    }
}

void held_command::release()
{
    const char release = 0;
    send(channel_.get(), &release, 1, MSG_NOSIGNAL);
    int cause = 0;
    const bool exec_failed = TEMP_FAILURE_RETRY(read(channel_.get(), &cause, sizeof cause)) == sizeof cause;
    if (exec_failed)
        throw error(strf("cannot run {}: {}; check its name and permissions", name_, errno_text(cause)),
                    cause == ENOENT ? status_not_found : status_cannot_execute);
    channel_ = {};
}

std::optional<int> held_command::status()
{
    if (status_)
        return status_;
    int wait_status = 0;
    rusage used{};
    if (wait4(pid_, &wait_status, WNOHANG, &used) == pid_) {
        status_ = shell_status_of(wait_status);
        usage_ = {nanoseconds_in(used.ru_utime), nanoseconds_in(used.ru_stime)};
    }
    return status_;
}

} // namespace op

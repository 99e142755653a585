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

i64 read_clock(clockid_t clock)
{
    timespec now{};
    clock_gettime(clock, &now);
    return nanoseconds(now);
}

i64 nanoseconds_in(const timeval& time)
{
    return i64{time.tv_sec} * second + i64{time.tv_usec} * 1000;
}

} // namespace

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
    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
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
    std::vector<char*> words;
    for (const std::string& argument : arguments)
        words.push_back(const_cast<char*>(argument.c_str()));
    words.push_back(nullptr);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        fail_errno("cannot start", name_);
    channel_ = unique_fd(ends[0]);
    const unique_fd childs_end(ends[1]);
    std::signal(SIGCHLD, SIG_DFL); // if it were ignored, the status would be thrown away
    pid_ = fork();
    if (pid_ < 0)
        fail_errno("cannot start", name_);
    if (pid_ == 0) {
        close(ends[0]);
        char go = 0;
        if (read(ends[1], &go, 1) == 1) {
            execvp(words[0], words.data());
            const int cause = errno;
            send(ends[1], &cause, sizeof cause, MSG_NOSIGNAL);
        }
        _exit(127);
    }
}

held_command::~held_command()
{
    if (channel_) { // never released: closing the channel ends it
        channel_ = {};
        waitpid(pid_, nullptr, 0);
    }
}

void held_command::release()
{
    int cause = 0;
    send(channel_.get(), "", 1, MSG_NOSIGNAL);
    if (TEMP_FAILURE_RETRY(read(channel_.get(), &cause, sizeof cause)) == sizeof cause)
        throw error(strf("cannot run {}: {}; check its name and permissions", name_, errno_text(cause)),
                    cause == ENOENT ? 127 : 126);
    channel_ = {};
}

std::optional<int> held_command::status()
{
    int raw = 0;
    rusage used{};
    if (!status_ && wait4(pid_, &raw, WNOHANG, &used) == pid_) {
        status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
        usage_ = {nanoseconds_in(used.ru_utime), nanoseconds_in(used.ru_stime)};
    }
    return status_;
}

} // namespace op

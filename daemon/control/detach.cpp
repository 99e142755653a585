#include "daemon/control/detach.h"

#include "libutil++/base/error.h"

#include <csignal>

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace op {
namespace {

/// Whatever the caller left open, such as the pipe that a script reads, must not be held for months.
void close_inherited_descriptors()
{
    for (const std::string& name : list_folder("/proc/self/fd")) {
        const u64 descriptor = parse_number(name).value_or(0);
        if (descriptor > STDERR_FILENO)
            close(static_cast<int>(descriptor));
    }
}

void leave_terminal_and_directory()
{
    setsid();
    const unique_fd nothing(open("/dev/null", O_RDONLY));
    dup2(nothing.get(), STDIN_FILENO);
    if (chdir("/") != 0)
        fail_errno("cannot enter /");
}

int wait_until_ready_or_ended(pid_t child, const unique_fd& read_end)
{
    char mark = 0;
    const ssize_t bytes_read = TEMP_FAILURE_RETRY(read(read_end.get(), &mark, 1));
    if (bytes_read == 1)
        return 0;
    // The pipe closed unwritten, so the child is ending. It prints the reason itself.
    int status = 0;
    waitpid(child, &status, 0);
    if (!WIFEXITED(status))
        fail("the daemon was ended by signal {} as it started", WTERMSIG(status));
    return WEXITSTATUS(status);
}

} // namespace

void readiness_pipe::report_ready()
{
    write_all(write_end_.get(), "+", "to the starting process");
    write_end_ = {};
}

int run_detached(const std::function<int(readiness_pipe&)>& daemon_main)
{
    close_inherited_descriptors();
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        fail_errno("cannot start the daemon");
    unique_fd read_end(ends[0]);
    unique_fd write_end(ends[1]);
    std::signal(SIGCHLD, SIG_DFL); // if the caller ignores it, waitpid() gives no status
    const pid_t child = fork();
    if (child < 0)
        fail_errno("cannot start the daemon");

    if (child == 0) {
        read_end = {};
        leave_terminal_and_directory();
        readiness_pipe readiness(std::move(write_end));
        return daemon_main(readiness);
    }
    write_end = {};
    return wait_until_ready_or_ended(child, read_end);
}

} // namespace op

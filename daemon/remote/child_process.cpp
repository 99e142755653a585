#include "daemon/remote/child_process.h"

#include "daemon/remote/outlet.h"
#include "libutil++/base/error.h"
#include "libutil++/os/process.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace op {

child_process::child_process(const plan& how)
{
    std::vector<char*> argv;
    for (const std::string& word : how.command)
        argv.push_back(const_cast<char*>(word.c_str()));
    argv.push_back(nullptr);
    pipe_ends failure = make_pipe(); // a successful exec closes it
    std::signal(SIGCHLD, SIG_DFL);   // while it is ignored, the kernel discards exit statuses
    pid_ = fork();
    if (pid_ < 0)
        fail_errno("cannot start", how.command[0]);
    if (pid_ == 0) {
        for (int number = 0; number < std::ssize(how.standard_files); ++number)
            dup2(how.standard_files[number], number);
        prctl(PR_SET_PDEATHSIG, how.signal_at_our_end);
        if (how.prepare)
            how.prepare();
        execvp(argv[0], argv.data());
        const std::string cause = errno_text();
        _exit(write(failure.write.get(), cause.data(), cause.size()) < 0 ? 2 : 1);
    }
    failure.write = {};
    if (const std::string cause = read_available(failure.read.get()); !cause.empty()) {
        waitpid(pid_, nullptr, 0);
        fail("cannot run {}: {}", how.command[0], cause);
    }
}

std::optional<int> child_process::status()
{
    int wait_status = 0;
    if (!status_ && waitpid(pid_, &wait_status, WNOHANG) == pid_)
        status_ = shell_status_of(wait_status);
    return status_;
}

} // namespace op

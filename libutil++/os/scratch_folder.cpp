#include "libutil++/os/scratch_folder.h"

#include "libutil++/base/error.h"

#include <csignal>
#include <cstdlib>

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace op {
namespace {

folder make_scratch_folder()
{
    const char* const given = std::getenv("TMPDIR");
    const std::string parent = absolute_path(given && *given ? given : "/tmp");
    std::string path = parent + "/opsuite-XXXXXX";
    if (!mkdtemp(path.data()))
        fail("cannot create a folder in {}: {}; set TMPDIR to a writable one", parent, errno_text());
    return folder::open(path, {.file_mode = 0700});
}

[[noreturn]] void remove_when_closed(int lifeline, const std::string& path)
{
    sigset_t all_signals;
    sigfillset(&all_signals);
    sigprocmask(SIG_BLOCK, &all_signals, nullptr);
    // Whoever reads the parent's output, or waits for its locks, must not have to wait for this process.
    for (const std::string& name : list_folder("/proc/self/fd"))
        if (const auto descriptor = static_cast<int>(parse_number(name).value_or(0)); descriptor != lifeline)
            close(descriptor);

    char unused = 0;
    TEMP_FAILURE_RETRY(read(lifeline, &unused, 1));
    try {
        folder::open(folder_of(path) + "/").remove(std::string(base_name(path)));
    } catch (const error&) { // there is nobody to tell
    }
    _exit(0);
}

} // namespace

scratch_folder::scratch_folder() : place_(make_scratch_folder())
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        fail_errno("cannot start a process");
    const unique_fd childs_end(ends[0]);
    lifeline_ = unique_fd(ends[1]);
    remover_ = fork();
    if (remover_ < 0)
        fail_errno("cannot start a process");
    if (remover_ == 0)
        remove_when_closed(childs_end.get(), place_.path());
    // It must outlive a kill of the whole process group, also one that comes before it has run at all.
    setpgid(remover_, remover_);
}

scratch_folder::~scratch_folder()
{
    close(lifeline_.release());
    TEMP_FAILURE_RETRY(waitpid(remover_, nullptr, 0));
}

} // namespace op

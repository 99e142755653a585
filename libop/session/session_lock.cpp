// The lock has two parts, and each conflicts with the POSIX lock that the first release sets on the whole
// file.
// - A POSIX lock on the first byte lets the kernel tell others who the holder is, in their own pid namespace,
//   and also where a full disk left the file empty. But a process loses it by closing any descriptor of the
//   file, as the collector does once a profiled program has mapped it.
// - An OFD lock on the rest lasts as long as its own descriptor. Its holder's pid is the file's text.
#include "libop/session/session_lock.h"

#include "libutil++/base/error.h"
#include "libutil++/os/process.h"
#include "libutil++/proc/signals.h"

#include <fcntl.h>
#include <unistd.h>

namespace op {
namespace {

constexpr size_t longest_pid_text = 16;
constexpr off_t to_the_end = 0;

struct flock lock_range(short type, off_t start, off_t length)
{
    struct flock range {};
    range.l_type = type;
    range.l_start = start;
    range.l_len = length;
    return range;
}

bool set_lock(int fd, int command, struct flock range)
{
    return fcntl(fd, command, &range) == 0;
}

bool set_both_locks(int fd)
{
    if (!set_lock(fd, F_SETLK, lock_range(F_WRLCK, 0, 1)))
        return false;
    return set_lock(fd, F_OFD_SETLK, lock_range(F_WRLCK, 1, to_the_end)) ||
           errno == EINVAL; // Linux before 3.15 has no OFD locks
}

pid_t pid_in_lock_file(int fd)
{
    const u64 number = parse_number(trim(read_at(fd, 0, longest_pid_text))).value_or(0);
    return number <= INT32_MAX ? static_cast<pid_t>(number) : 0;
}

/// The pid that holds the lock on this file. A holder that has just been killed needs a moment to let go, and
/// is waited for.
std::optional<pid_t> living_holder(int fd)
{
    const i64 deadline = monotonic_now() + 5 * second;
    while (true) {
        struct flock found = lock_range(F_WRLCK, 0, to_the_end);
        if (fcntl(fd, F_GETLK, &found) != 0 || found.l_type == F_UNLCK)
            return std::nullopt;
        const bool is_ofd_lock = found.l_pid < 0;
        const pid_t holder = is_ofd_lock ? pid_in_lock_file(fd) : found.l_pid;
        const bool is_dying = is_signal_pending(holder, SIGKILL);
        if (!is_dying || monotonic_now() > deadline)
            return holder;
        sleep_for(2 * millisecond);
    }
}

/// Somebody's own file of this name must not be emptied. A power cut may leave NULs in ours.
void refuse_foreign_lock_file(const folder& top, int fd)
{
    using namespace std::string_view_literals;
    const std::string text = read_at(fd, 0, longest_pid_text + 1);
    if (text.size() > longest_pid_text || text.find_first_not_of("0123456789\n\0"sv) != std::string::npos)
        fail("{} is not a collector's lock file; move it away, or choose another --session-dir",
             top.path_of("lock"));
}

unique_fd open_locked(const folder& top)
{
    constexpr int most_refusals = 100;
    int refusals = 0;
    while (true) {
        unique_fd file = top.update_file("lock");
        if (set_both_locks(file.get())) {
            const bool last_holder_removed_it = status_of(file.get()).st_nlink == 0;
            if (!last_holder_removed_it)
                return file;
            continue;
        }
        if (errno != EACCES && errno != EAGAIN)
            fail_errno("cannot lock", top.path_of("lock"));
        set_lock(file.get(), F_SETLK, lock_range(F_UNLCK, 0, 1)); // or others would take us for the holder
        ++refusals;
        if (living_holder(file.get()) || refusals == most_refusals)
            fail("{} is in use by the collector with pid {}; stop it, or choose another --session-dir",
                 top.path(), pid_in_lock_file(file.get()));
    }
}

} // namespace

std::optional<pid_t> lock_holder(const std::string& session_dir)
{
    const unique_fd file = open_regular_at(AT_FDCWD, session_dir + "/lock");
    if (!file && errno == EACCES)
        fail("cannot read {}/lock: {}; run as root", session_dir, errno_text());
    return file ? living_holder(file.get()) : std::nullopt;
}

void session_lock::take(const folder& top)
{
    unique_fd file = open_locked(top);
    refuse_foreign_lock_file(top, file.get());
    if (ftruncate(file.get(), 0) != 0)
        fail_errno("cannot write", top.path_of("lock"));
    // On a full disk the pid cannot be written, and the lock must still be had: --reset needs it.
    dprintf(file.get(), "%d\n", getpid());
    const std::lock_guard guard(mutex_);
    std::swap(file_, file);
}

bool session_lock::is_in(const folder& top) const
{
    return file_ && top.holds("lock", file_.get());
}

/// Closing would not do: a forked child shares an OFD lock, and so does a thread that is stuck in a write.
void session_lock::release()
{
    const std::lock_guard guard(mutex_);
    if (!file_)
        return;
    set_lock(file_.get(), F_OFD_SETLK, lock_range(F_UNLCK, 0, to_the_end));
    set_lock(file_.get(), F_SETLK, lock_range(F_UNLCK, 0, to_the_end));
}

} // namespace op

#include "libop/session/session_dir.h"

#include "libutil++/base/error.h"
#include "libutil++/os/process.h"
#include "libutil++/proc/signals.h"

#include <fcntl.h>
#include <unistd.h>

namespace op {
namespace {

constexpr const char* trash_name = ".trash";

folder writable_folder(const std::string& path, access_policy policy)
{
    try {
        folder top = folder::create(path, policy);
        if (faccessat(top.fd(), ".", W_OK, 0) != 0)
            fail_errno("cannot write in", path);
        return top;
    } catch (const error& e) {
        fail("{}; choose a writable folder with --session-dir", e.what());
    }
}

struct flock whole_file_lock()
{
    struct flock lock {};
    lock.l_type = F_WRLCK;
    return lock;
}

/// The pid that holds the lock on this file. A holder that has just been killed needs a moment to let go, and
/// is waited for.
std::optional<pid_t> living_holder(int fd)
{
    const i64 deadline = monotonic_now() + 5 * second;
    while (true) {
        struct flock lock = whole_file_lock();
        if (fcntl(fd, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK)
            return std::nullopt;
        const bool is_dying = is_signal_pending(lock.l_pid, SIGKILL);
        if (!is_dying || monotonic_now() > deadline)
            return std::max(lock.l_pid, 0);
        sleep_for(2 * millisecond);
    }
}

/// The kernel releases the lock when its holder dies, so a file that is left behind means nothing.
unique_fd take_lock(const folder& top)
{
    constexpr int most_refusals = 100;
    int refusals = 0;
    while (true) {
        unique_fd file = top.update_file("lock");
        struct flock lock = whole_file_lock();
        if (fcntl(file.get(), F_SETLK, &lock) != 0) {
            if (errno != EACCES && errno != EAGAIN)
                fail_errno("cannot lock", top.path_of("lock"));
            ++refusals;
            if (living_holder(file.get()) || refusals == most_refusals)
                fail("{} is in use by the collector with pid {}; stop it, or choose another --session-dir",
                     top.path(), trim(read_at(file.get(), 0, 16)));
            continue;
        }
        const bool last_holder_removed_it = status_of(file.get()).st_nlink == 0;
        if (last_holder_removed_it)
            continue;
        if (ftruncate(file.get(), 0) != 0)
            fail_errno("cannot write", top.path_of("lock"));
        // On a full disk the pid cannot be written, and the lock must still be had: --reset needs it.
        dprintf(file.get(), "%d\n", getpid());
        return file;
    }
}

} // namespace

bool holds_oprofile_session(const std::string& path)
{
    return is_folder(path + "/{root}") || is_folder(path + "/{kern}");
}

std::optional<pid_t> lock_holder(const std::string& session_dir)
{
    const unique_fd file = open_regular_at(AT_FDCWD, session_dir + "/lock");
    if (!file && errno == EACCES)
        fail("cannot read {}/lock: {}; run as root", session_dir, errno_text());
    return file ? living_holder(file.get()) : std::nullopt;
}

void check_session_name(const std::string& name)
{
    constexpr size_t longest_name = 200;
    const bool is_plain = name.find('/') == std::string::npos && printable(name) == name;
    const bool is_reserved = name.starts_with('.') || name == "current";
    if (name.empty() || name.size() > longest_name || !is_plain || is_reserved)
        fail_usage("'{}' cannot name a session; give a plain name without a slash, other than 'current'",
                   name);
}

session_dir::session_dir(const std::string& path, access_policy policy)
    : top_(writable_folder(path, policy)), lock_(take_lock(top_)), samples_(top_.make("samples"))
{
    if (policy.group)
        samples_.protect();
    samples_.remove(trash_name);
}

session_dir::~session_dir()
{
    unlinkat(top_.fd(), "lock", 0);
}

void session_dir::spare_oprofile_session(const std::string& name) const
{
    if (!samples_.find(name) || !holds_oprofile_session(samples_.path_of(name)))
        return;
    std::string new_name = "oprofile";
    for (int number = 2; samples_.status(new_name); ++number)
        new_name = strf("oprofile-{}", number);
    samples_.rename(name, new_name);
    warn(strf("{} was written by OProfile, and is kept as session:{}", samples_.path_of(name), new_name));
}

folder session_dir::open_current() const
{
    spare_oprofile_session("current");
    folder current = samples_.make("current");
    // The policy also applies to what was recorded earlier, except to saved binaries, which may be private.
    const bool is_private = (current.policy().file_mode & S_IROTH) == 0;
    if (current.policy().group)
        current.protect_tree({"saved"});
    else if (is_private)
        current.protect();
    return current;
}

/// Deletes a session. It is renamed first, so that a reader sees all of a session or none.
void session_dir::discard(const std::string& name) const
{
    spare_oprofile_session(name);
    if (!samples_.status(name))
        return;
    samples_.remove(trash_name);
    samples_.rename(name, trash_name);
    samples_.remove(trash_name);
}

void session_dir::reset() const
{
    discard("current");
}

void session_dir::save(const std::string& name) const
{
    check_session_name(name);
    if (samples_.status(name))
        fail("the session {} already exists; choose another name", samples_.path_of(name));
    if (!samples_.find("current"))
        fail("there is no session to save in {}; record one first", samples_.path());
    samples_.rename("current", name);
    samples_.sync();
}

void session_dir::rotate() const
{
    spare_oprofile_session("current");
    if (!samples_.find("current"))
        return;
    discard("previous");
    samples_.rename("current", "previous");
}

} // namespace op

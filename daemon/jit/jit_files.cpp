#include "daemon/jit/jit_files.h"

#include "daemon/system/file_call.h"
#include "libutil++/os/process.h"
#include "libutil++/proc/maps.h"

#include <sys/xattr.h>

namespace op {
namespace {

constexpr const char* jitdump_as_subject = "its jitdump file";

/// A CLOCK_MONOTONIC time by which the file's last write was done.
u64 last_write_time(const struct stat& status)
{
    constexpr i64 clock_tick = 10 * millisecond; // by which a file's time may lag
    const i64 age = wall_now() - nanoseconds(status.st_mtim) - clock_tick;
    return static_cast<u64>(monotonic_now() - std::clamp<i64>(age, 0, second));
}

bool grants_to_all(const struct stat& status, mode_t to_group, mode_t to_others)
{
    return (status.st_mode & to_group) != 0 && (status.st_mode & to_others) != 0;
}

jit_file describe_jit_file(const shared_file& file, const struct stat& status, bool is_in_public_folder)
{
    const bool has_acl = fgetxattr(file->fd(), "system.posix_acl_access", nullptr, 0) > 0;
    return {.file = file,
            .is_private = !is_in_public_folder || has_acl || !grants_to_all(status, S_IRGRP, S_IROTH),
            .size = std::min(static_cast<u64>(status.st_size), log_position::highest_offset),
            .written_at = last_write_time(status)};
}

std::string why_jit_file_is_unread(std::string_view name, int cause)
{
    const char* reason = "it is not a readable regular file";
    if (cause == EMFILE)
        reason = out_of_descriptors_problem;
    else if (cause == ETIMEDOUT)
        reason = hung_file_system_problem;
    else if (cause == ELOOP)
        reason = "it is a symbolic link, where a regular file belongs";
    else if (cause == EPERM)
        reason = "it is on another user's FUSE mount";
    return strf("{} was not read: {}", name, reason);
}

std::string why_jit_file_is_not_held(std::string_view name, const jit_limits& limits)
{
    return strf("{} was not read: the limit of {} open JIT files was reached, a quarter of ulimit -n", name,
                limits.open_files);
}

} // namespace

jit_files::jit_files(system_view system, const jit_process& process, std::shared_ptr<jit_budget> budget)
    : system_(std::move(system)), process_(process), budget_(std::move(budget)),
      map_name_(strf("perf-{}.map", process.pid))
{
}

file_device jit_files::device() const
{
    for (const shared_file* file : {&dump_, &map_, &tmp_})
        if (*file)
            return (*file)->device();
    return task_as_device(process_.pid);
}

void jit_files::use_dump(const opened_file& dump, std::string_view path)
{
    if (dump_)
        return;
    if (!dump.file) {
        if (dump.cause != ENOENT)
            dump_problem_ = why_jit_file_is_unread(jitdump_as_subject, dump.cause);
        return;
    }
    dump_ = budget_->keep_open(dump.file, false);
    dump_folder_ = folder_of(path);
    dump_problem_ = dump_ ? "" : why_jit_file_is_not_held(jitdump_as_subject, budget_->limits);
}

/// The thread that mapped the code may have gone. If the whole process has, its parent's /tmp and user stand
/// in at the first look.
shared_file jit_files::find_tmp()
{
    const bool is_first_look = !task_;
    opened_file tmp;
    for (const i32 task : {process_.pid, process_.live_thread, process_.parent}) {
        if (!is_first_look && task != *task_)
            continue;
        tmp = program_root(system_, task).open_folder("/tmp");
        const bool is_out_of_reach = tmp.cause == EMFILE || tmp.cause == ETIMEDOUT || tmp.cause == EPERM;
        if (is_out_of_reach)
            problem_ = why_jit_file_is_unread("its /tmp", tmp.cause);
        if (tmp.file || is_out_of_reach) {
            task_ = task;
            break;
        }
    }
    if (is_first_look) {
        task_ = task_.value_or(process_.live_thread);
        writer_.read_start(system_, process_.pid, *task_);
        read_process();
    }
    if (tmp.file)
        tmp_ = budget_->keep_open(tmp.file, true);
    return tmp.file;
}

void jit_files::read_process()
{
    const std::string status = system_.task_text(task_.value_or(process_.pid), "status");
    writer_.read_users(status);

    // Inside a container the process knows itself by the last of its pids.
    const std::string_view pids = find_field(status, "NStgid");
    const bool is_own_status = parse_number(find_field(status, "Tgid")) == static_cast<u64>(process_.pid);
    if (is_own_status && !pids.empty())
        map_name_ = strf("perf-{}.map", pids.substr(pids.find_last_of(" \t") + 1));
}

/// Whether a map or a dump may be read. If not, the problem says why.
bool jit_files::accept(const shared_file& file, std::string_view name, struct stat& status)
{
    if (!enter_device(file->device()) || fstat(file->fd(), &status) != 0) {
        problem_ = why_jit_file_is_unread(name, ETIMEDOUT);
        return false;
    }
    if (!writer_.may_own(status))
        read_process(); // it may have dropped its privileges since
    if (!writer_.may_own(status))
        problem_ = strf("{} was not read: it does not belong to the process's owner", name);
    else if (writer_.is_younger_than(status))
        problem_ = strf("{} was not read: it is left from an earlier process with this pid", name);
    else
        return true;
    return false;
}

/// Whether everybody may pass through the folder and those above it.
bool jit_files::is_public_folder(std::string path) const
{
    const program_root root(system_, task_.value_or(process_.pid));
    for (; !path.empty() && path != "/"; path = folder_of(path)) {
        const shared_file folder = root.open_folder(path).file;
        if (!folder || !grants_to_all(folder->status(), S_IXGRP, S_IXOTH))
            return false;
    }
    return true;
}

std::optional<jit_file> jit_files::look_at_dump()
{
    if (!dump_is_in_public_folder_)
        dump_is_in_public_folder_ = is_public_folder(dump_folder_);
    struct stat status {};
    if (!accept(dump_, jitdump_as_subject, status))
        return std::nullopt;
    has_accepted_dump_ = true;
    tmp_.reset();
    map_.reset();
    jit_file dump = describe_jit_file(dump_, status, dump_is_in_public_folder_ == true);
    dump.is_dump = true;
    dump.writer = writer_.times();
    return dump;
}

opened_file jit_files::open_map()
{
    const shared_file tmp = tmp_ ? tmp_ : find_tmp();
    struct stat status {};
    if (!tmp || !enter_device(tmp->device()) || fstat(tmp->fd(), &status) != 0)
        return {.cause = tmp ? ETIMEDOUT : ENOENT};
    map_is_in_public_folder_ = grants_to_all(status, S_IXGRP, S_IXOTH);
    return program_root(system_, task_.value_or(process_.pid)).open_in(*tmp, map_name_);
}

std::optional<jit_file> jit_files::look_at_map()
{
    constexpr u64 remembered_tail = 64;
    const std::string name = "/tmp/" + map_name_;
    struct stat status {};
    // A map that has been deleted is still written to through the process's descriptor.
    const opened_file found = open_map();
    if (!found.file && found.cause != ENOENT && !map_)
        problem_ = why_jit_file_is_unread(name, found.cause);
    const bool is_new = found.file && !(map_ && is_same_inode(map_->status(), found.file->status()));
    if (is_new) {
        map_.reset();
        if (!accept(found.file, name, status))
            return std::nullopt;
        map_ = budget_->keep_open(found.file, false);
        if (!map_)
            problem_ = why_jit_file_is_not_held(name, budget_->limits);
    }
    if (!map_ || !accept(map_, name, status))
        return std::nullopt;
    jit_file map = describe_jit_file(map_, status, map_is_in_public_folder_);
    const auto tail_size = static_cast<size_t>(std::min(map.size, remembered_tail));
    map.tail = read_at(map_->fd(), map.size - tail_size, tail_size);
    return map;
}

std::optional<jit_file> jit_files::look()
{
    problem_.clear();
    if (!task_)
        find_tmp();
    if (dump_) {
        if (std::optional<jit_file> dump = look_at_dump(); dump || has_accepted_dump_)
            return dump;
        dump_problem_ = std::exchange(problem_, "");
        dump_.reset();
    }
    return look_at_map();
}

} // namespace op

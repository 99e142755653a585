#include "daemon/store/file_inspection.h"

#include "daemon/system/file_call.h"
#include "libutil++/base/format.h"
#include "libutil++/os/inode_facts.h"
#include "libutil++/os/process.h"

#include <fcntl.h>
#include <sys/xattr.h>

namespace op {
namespace {

bool is_unwritten(const file_reference& reference)
{
    struct stat now {};
    return fstat(reference.file->fd(), &now) == 0 && reference.has_bytes_of(now);
}

bool is_privileged(const program_file& file)
{
    struct stat now {};
    const bool may_be_set_id = fstat(file.fd(), &now) != 0 || (now.st_mode & (S_ISUID | S_ISGID)) != 0;
    return may_be_set_id || fgetxattr(file.fd(), "security.capability", nullptr, 0) > 0;
}

bool is_program(const elf_file& elf)
{
    const auto headers = elf.program_headers();
    const bool has_loader =
        std::any_of(headers.begin(), headers.end(), [](auto& one) { return one.p_type == PT_INTERP; });
    return elf.header().e_type == ET_EXEC || has_loader;
}

bool is_recent(const program_file& file)
{
    constexpr i64 hour_in_seconds = 3600, week = 7 * 86400 * second;
    const i64 now = wall_now();
    const std::optional<i64> birth_second = inode_facts_of(file.fd()).value_or(inode_facts()).birth_second;
    const bool born_lately = birth_second && std::abs(now / second - *birth_second) < hour_in_seconds;
    return born_lately || std::abs(now - nanoseconds(file.status().st_mtim)) < week;
}

bool is_the_collector(const program_file& file)
{
    struct stat own {};
    return stat("/proc/self/exe", &own) == 0 && is_same_inode(own, file.status());
}

file_identity read_identity(const file_reference& reference)
{
    file_identity found{.problem = "it is not an ELF file"};
    const int fd = reference.file->fd();
    if (const auto elf = elf_file::read(fd, reference.file->part()))
        found = {take_fingerprint(fd, *elf), elf->header().e_machine, elf->segments(), is_program(*elf)};
    if (!is_unwritten(reference))
        found = {.problem = "it was overwritten before the collector could read it; replace programs by "
                            "rename, or let them run for 200 ms"};
    return found;
}

file_situation read_situation(const file_reference& reference, const std::string& path)
{
    const program_file& file = *reference.file;
    if (!is_unwritten(reference))
        return {};
    file_situation found{.is_unwritten = true,
                         .is_privileged = is_privileged(file),
                         .is_recent = is_recent(file),
                         .is_the_collector = is_the_collector(file)};
    const shared_file at_path = program_root().open(path).file;
    found.is_in_place = at_path && is_same_inode(at_path->status(), file.status());
    found.is_public = found.is_in_place && is_readable_by_all(path);
    return found;
}

} // namespace

opened_file reopen_binary(const file_reference& closed, const std::string& path)
{
    const auto open = [closed, path]() -> opened_file {
        opened_file found = program_root().open(path);
        if (found.file && closed.has_bytes_of(found.file->status()))
            return found;
        return {.cause = found.cause == ETIMEDOUT ? ETIMEDOUT : ENOENT};
    };
    return try_file_call(closed.opened.st_dev, open).value_or(opened_file{.cause = ETIMEDOUT});
}

std::optional<file_identity> identify_binary(const file_reference& file)
{
    return try_file_call(file.file->device(), [file] { return read_identity(file); });
}

std::optional<file_situation> inspect_binary(const file_reference& file, const std::string& path)
{
    return try_file_call(file.file->device(), [file, path] { return read_situation(file, path); });
}

bool is_surely_at(const file_reference& file, const std::string& path)
{
    // The kernel keeps an open file's name up to date, and marks it once the file is deleted.
    return link_target(strf("/proc/self/fd/{}", file.file->fd())) == path;
}

} // namespace op

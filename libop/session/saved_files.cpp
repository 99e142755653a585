#include "libop/session/saved_files.h"

#include "libutil++/base/error.h"
#include "libutil++/base/hash.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

namespace op {
namespace {

u64 file_checksum(int fd)
{
    u64 hash = 0, offset = 0;
    for (std::string piece; !(piece = read_at(fd, offset, 65536)).empty(); offset += piece.size())
        hash = hash_bytes(piece, hash);
    return hash;
}

std::optional<u64> saved_key(std::string_view name)
{
    return name.size() > 17 && name[16] == '-' ? parse_number(name.substr(0, 16), 16) : std::nullopt;
}

} // namespace

saved_files::saved_files(const folder& session, u64 most_bytes)
    : folder_(session.make("saved")), most_bytes_(most_bytes)
{
    recount();
}

void saved_files::recount()
{
    keys_.clear();
    footprint_ = 0;
    for (const std::string& name : folder_.list()) {
        if (const auto key = saved_key(name)) {
            keys_.insert(*key);
            footprint_ += folder_.footprint(name);
        } else {
            folder_.remove(name); // a copy that a crash cut short
        }
    }
}

void saved_files::copy(u64 content_key, int fd, bool is_public)
{
    const u64 size = size_of(fd);
    if (footprint_ + size > most_bytes_)
        fail("the session keeps no copy, since copies may take only half of --max-size; raise that");
    struct statvfs disk {};
    if (fstatvfs(folder_.fd(), &disk) == 0 && disk.f_blocks != 0 &&
        u64{disk.f_bavail} * disk.f_frsize < 2 * size + (1 << 20))
        fail("the session keeps no copy, since the disk was nearly full");
    try {
        const unique_fd draft = folder_.create_file("draft", is_public ? 0644 : 0600);
        copy_contents(fd, draft.get(), size, folder_.path_of("draft"));
        if (fdatasync(draft.get()) != 0)
            fail_errno("cannot write", folder_.path_of("draft"));
        folder_.rename("draft", strf("{:016x}-{:016x}", content_key, file_checksum(draft.get())));
    } catch (const error&) {
        folder_.remove("draft");
        throw;
    }
    folder_.sync();
    keys_.insert(content_key);
    footprint_ += in_whole_blocks(size);
}

bool saved_files::link(u64 content_key, int fd)
{
    const u64 size = size_of(fd);
    // Links may take half of the room, so that they never crowd out copies.
    if (footprint_ + size > most_bytes_ / 2 ||
        linkat(AT_FDCWD, strf("/proc/self/fd/{}", fd).c_str(), folder_.fd(),
               strf("{:016x}-link", content_key).c_str(), AT_SYMLINK_FOLLOW) != 0)
        return false;
    keys_.insert(content_key);
    footprint_ += in_whole_blocks(size);
    return true;
}

void saved_files::keep_only(const std::set<u64>& content_keys)
{
    for (const std::string& name : folder_.list())
        if (!content_keys.contains(saved_key(name).value_or(0)))
            folder_.remove(name);
    recount();
}

std::string find_saved_file(const std::string& session_path, const image& wanted)
{
    for (const std::string& name : list_folder(session_path + "/saved"))
        if (saved_key(name) == wanted.content_key())
            return strf("{}/saved/{}", session_path, name);
    return {};
}

bool saved_file_is_intact(const std::string& path, int fd)
{
    return path.ends_with("-link") || path.ends_with(strf("-{:016x}", file_checksum(fd)));
}

} // namespace op

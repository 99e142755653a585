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
    constexpr size_t piece_size = 65536; // part of the format
    u64 hash = 0, offset = 0;
    while (true) {
        const std::string piece = read_at(fd, offset, piece_size);
        if (piece.empty())
            return hash;
        hash = hash_bytes(piece, hash);
        offset += piece.size();
    }
}

/// The content key in "KEY-CHECKSUM" or "KEY-link".
std::optional<u64> saved_key(std::string_view name)
{
    constexpr size_t key_digits = 16;
    const bool has_both_parts = name.size() > key_digits + 1 && name[key_digits] == '-';
    return has_both_parts ? parse_number(name.substr(0, key_digits), 16) : std::nullopt;
}

/// Whether a copy of this size would leave too little room for samples.
bool is_nearly_full(const folder& place, u64 size)
{
    struct statvfs disk {};
    const bool has_known_size = fstatvfs(place.fd(), &disk) == 0 && disk.f_blocks != 0;
    return has_known_size && u64{disk.f_bavail} * disk.f_frsize < 2 * size + (1 << 20);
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

void saved_files::copy(u64 content_key, u64 size, const piece_reader& read, bool is_public)
{
    constexpr u64 copied_piece = 128 << 10;
    if (footprint_ + size > most_bytes_)
        fail("the session keeps no copy, since copies may take only half of --max-size; raise that");
    if (is_nearly_full(folder_, size))
        fail("the session keeps no copy, since the disk was nearly full");
    try {
        const unique_fd draft = folder_.create_file("draft", is_public ? 0644 : 0600);
        for (u64 offset = 0; offset < size; offset += copied_piece) {
            const auto piece_size = static_cast<size_t>(std::min(copied_piece, size - offset));
            write_all(draft.get(), read(offset, piece_size), folder_.path_of("draft"));
        }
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

bool saved_files::link(u64 content_key, int fd, u64 size)
{
    // Links may take half of the room, so that they never crowd out copies.
    if (footprint_ + size > most_bytes_ / 2)
        return false;
    const std::string original = strf("/proc/self/fd/{}", fd), name = name_of_link(content_key);
    if (linkat(AT_FDCWD, original.c_str(), folder_.fd(), name.c_str(), AT_SYMLINK_FOLLOW) != 0)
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

std::string name_of_link(u64 content_key)
{
    return strf("{:016x}-link", content_key);
}

bool is_build_of(const image& wanted, int fd)
{
    const std::optional<elf_file> elf = fd >= 0 ? elf_file::read(fd) : std::nullopt;
    return elf && elf->build_id() == wanted.content.build_id &&
           take_fingerprint(fd, *elf).same_build(wanted.content);
}

std::string find_saved_file(const std::string& session_path, u64 content_key)
{
    for (const std::string& name : list_folder(session_path + "/saved"))
        if (saved_key(name) == content_key)
            return strf("{}/saved/{}", session_path, name);
    return {};
}

bool saved_file_is_intact(const std::string& path, int fd)
{
    return path.ends_with("-link") || path.ends_with(strf("-{:016x}", file_checksum(fd)));
}

} // namespace op

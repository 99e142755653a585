#include "daemon/store/image_keeper.h"

#include "libutil++/error.h"
#include "libutil++/hash.h"
#include "libutil++/os/process.h"

#include <fcntl.h>
#include <sys/xattr.h>

namespace op {
namespace {

bool has_same_bytes(const file_reference& file)
{
    const struct stat now = status_of(file.fd->get());
    return now.st_size == file.opened.st_size && nanoseconds(now.st_mtim) == nanoseconds(file.opened.st_mtim);
}

bool is_at(const std::string& path, const file_reference& file)
{
    struct stat there {};
    return stat(path.c_str(), &there) == 0 && there.st_ino == file.opened.st_ino &&
           there.st_dev == file.opened.st_dev;
}

bool is_privileged(const file_reference& file)
{
    return (status_of(file.fd->get()).st_mode & (S_ISUID | S_ISGID)) != 0 ||
           fgetxattr(file.fd->get(), "security.capability", nullptr, 0) > 0;
}

/// Built or copied lately, and so likely to be overwritten soon.
bool is_recent(const file_reference& file)
{
    const i64 now = wall_now();
    struct statx extended {};
    const bool born_lately = statx(file.fd->get(), "", AT_EMPTY_PATH, STATX_BTIME, &extended) == 0 &&
                             (extended.stx_mask & STATX_BTIME) != 0 &&
                             std::abs(now / second - extended.stx_btime.tv_sec) < 3600;
    return born_lately || std::abs(now - nanoseconds(file.opened.st_mtim)) < 7 * 86400 * second;
}

} // namespace

const image_keeper::identity& image_keeper::identify(const file_reference& file)
{
    constexpr size_t most_identities = 2048;
    const struct stat& s = file.opened;
    if (identities_.size() >= most_identities)
        identities_.clear();
    const auto [known, fresh] =
        identities_.try_emplace({static_cast<i64>(s.st_dev), static_cast<i64>(s.st_ino), s.st_size,
                                 nanoseconds(s.st_mtim), nanoseconds(s.st_ctim)});
    identity& found = known->second;
    if (!fresh)
        return found;
    if (const auto elf = elf_file::read(file.fd->get())) {
        const auto headers = elf->program_headers();
        found = {take_fingerprint(file.fd->get(), *elf), elf->header().e_machine, elf->segments(),
                 elf->header().e_type == ET_EXEC || std::any_of(headers.begin(), headers.end(), [](auto& p) {
                     return p.p_type == PT_INTERP;
                 })};
    } else {
        found.problem = "it is not an ELF file";
    }
    if (!has_same_bytes(file))
        found = {.problem = "it was overwritten before the collector could read it; replace programs by "
                            "rename, or let them run for 200 ms"};
    return found;
}

void image_keeper::keep(image& described, const file_reference& file, saved_files* saved, bool prominent)
{
    constexpr u64 small_program = 4 << 20, always_copied = 256 << 10, bytes_earned_by_a_hit = 8 << 10;
    const identity& found = identify(file);
    described.content = found.content;
    described.machine = found.machine;
    described.segments = found.segments;
    described.problem = found.problem;
    described.size = static_cast<u64>(file.opened.st_size);
    described.mtime = nanoseconds(file.opened.st_mtim);
    described.ctime = nanoseconds(file.opened.st_ctim);
    described.inode = file.opened.st_ino;
    if (!found.problem.empty()) {
        described.instance = hash_pair(described.inode, static_cast<u64>(described.ctime)) | 1;
        return;
    }
    const u64 key = described.content_key();
    if (!saved || saved->holds(key) || !has_same_bytes(file))
        return;
    const bool in_place = is_at(described.name, file);
    if (in_place && is_system_path(described.name)) {
        std::erase_if(watched_, [&](auto& w) { return w.key == key; });
        watched_.push_back({key, described.name, file, is_readable_by_all(described.name)});
        if (watched_.size() > most_watched_)
            watched_.pop_front();
        return;
    }
    const bool for_all = in_place && is_readable_by_all(described.name);
    const bool at_risk =
        !in_place || (!is_at("/proc/self/exe", file) &&
                      (is_recent(file) || (found.is_program && described.size <= small_program)));
    // A link shares the original's mode without its folders, and would keep an old setuid program runnable.
    if (!at_risk && for_all && !is_privileged(file) && saved->link(key, file.fd->get()))
        return;
    try {
        if (!at_risk)
            described.problem = "the session keeps no copy of large files that look installed";
        else if (prominent || (in_place && file.hits >= 16) ||
                 described.size <= always_copied + file.hits * bytes_earned_by_a_hit)
            saved->copy(key, file.fd->get(), for_all);
        else
            described.problem = "the session keeps no copy of large files with under 1% of the samples";
    } catch (const error& e) {
        described.problem = e.what();
    }
}

void image_keeper::rescue_vanished(saved_files& saved)
{
    std::erase_if(watched_, [&](const watched_file& w) {
        if (is_at(w.path, w.file))
            return !has_same_bytes(w.file);
        try {
            if (!saved.holds(w.key) && has_same_bytes(w.file))
                saved.copy(w.key, w.file.fd->get(), w.is_public);
        } catch (const error& e) {
            warn(strf("{} has been removed or replaced, and {}", w.path, e.what()));
        }
        return true;
    });
}

} // namespace op

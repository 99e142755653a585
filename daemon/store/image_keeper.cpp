#include "daemon/store/image_keeper.h"

#include "libutil++/base/error.h"
#include "libutil++/base/hash.h"
#include "libutil++/os/process.h"

#include <fcntl.h>
#include <sys/xattr.h>

namespace op {
namespace {

/// Whether the open file has not been written since it was first opened.
bool is_unwritten(const file_reference& file)
{
    return file.has_bytes_of(file.fd->get());
}

bool is_at(const std::string& path, const file_reference& file)
{
    struct stat there {};
    if (stat(path.c_str(), &there) != 0)
        return false;
    return there.st_ino == file.opened.st_ino && there.st_dev == file.opened.st_dev;
}

bool is_privileged(const file_reference& file)
{
    const bool is_set_id = (status_of(file.fd->get()).st_mode & (S_ISUID | S_ISGID)) != 0;
    return is_set_id || fgetxattr(file.fd->get(), "security.capability", nullptr, 0) > 0;
}

bool is_program(const elf_file& elf)
{
    const auto headers = elf.program_headers();
    const bool has_loader =
        std::any_of(headers.begin(), headers.end(), [](auto& one) { return one.p_type == PT_INTERP; });
    return elf.header().e_type == ET_EXEC || has_loader;
}

/// Opens a file that was closed, if it is still at its path.
void reopen(file_reference& file, const std::string& path)
{
    unique_fd again = open_regular(path);
    if (again && file.has_bytes_of(again.get()))
        file.fd = hold_file(std::move(again));
}

/// Built or copied lately, and so likely to be overwritten soon.
bool is_recent(const file_reference& file)
{
    constexpr i64 hour_in_seconds = 3600, week = 7 * 86400 * second;
    const i64 now = wall_now();
    struct statx extended {};
    const bool born_lately = statx(file.fd->get(), "", AT_EMPTY_PATH, STATX_BTIME, &extended) == 0 &&
                             (extended.stx_mask & STATX_BTIME) != 0 &&
                             std::abs(now / second - extended.stx_btime.tv_sec) < hour_in_seconds;
    return born_lately || std::abs(now - nanoseconds(file.opened.st_mtim)) < week;
}

} // namespace

const file_identity& image_keeper::identify(const file_reference& file)
{
    constexpr size_t most_identities = 2048;
    const struct stat& s = file.opened;
    if (identities_.size() >= most_identities)
        identities_.clear();
    const auto [known, fresh] =
        identities_.try_emplace({static_cast<i64>(s.st_dev), static_cast<i64>(s.st_ino), s.st_size,
                                 nanoseconds(s.st_mtim), nanoseconds(s.st_ctim)});
    file_identity& found = known->second;
    if (!fresh)
        return found;
    if (const auto elf = elf_file::read(file.fd->get()))
        found = {take_fingerprint(file.fd->get(), *elf), elf->header().e_machine, elf->segments(),
                 is_program(*elf)};
    else
        found.problem = "it is not an ELF file";
    if (!is_unwritten(file))
        found = {.problem = "it was overwritten before the collector could read it; replace programs by "
                            "rename, or let them run for 200 ms"};
    return found;
}

void image_keeper::hold(held_file next)
{
    std::erase_if(held_, [&](auto& one) { return one.key == next.key; });
    held_.push_back(std::move(next));
    if (held_.size() <= most_held_)
        return;
    // A file that is only watched is most likely still there for the report.
    const auto watched = std::find_if(held_.begin(), held_.end(), [](auto& one) { return !one.is_due; });
    held_.erase(watched != held_.end() ? watched : held_.begin());
}

/// Copies, links or holds an open file, and notes whether that has settled it.
void image_keeper::save(const image& described, const file_reference& file, saved_files* saved,
                        bool prominent)
{
    constexpr u64 small_program = 4 << 20, always_copied = 256 << 10, bytes_earned_by_a_hit = 8 << 10;
    constexpr u64 hits_that_earn_a_copy_in_place = 16;
    file_notes& notes = *file.notes;
    const u64 key = described.content_key();
    const bool is_in_place = is_at(described.name, file);
    const bool is_public = is_in_place && is_readable_by_all(described.name);
    notes.is_needed = false;
    const bool is_installed = is_in_place && is_system_path(described.name) && !file.is_removable;
    if (is_installed) // it is copied only if an upgrade takes it away
        return hold({key, described.name, file, is_public, false});

    const bool is_small_program =
        notes.identity && notes.identity->is_program && described.size <= small_program;
    const bool may_be_overwritten = !is_at("/proc/self/exe", file) && (is_recent(file) || is_small_program);
    if (is_in_place && !may_be_overwritten) {
        // A hard link has the original's mode but not the protection of its folders, and would keep an old
        // setuid program runnable.
        const bool is_linked = saved && is_public && !is_privileged(file) && saved->link(key, file.fd->get());
        notes.why_not_kept = is_linked ? "" : "the session keeps no copy of large files that look installed";
        return;
    }
    const bool hits_pay_for_size = described.size <= always_copied + file.hits * bytes_earned_by_a_hit;
    const bool is_at_risk = is_in_place && file.hits >= hits_that_earn_a_copy_in_place;
    const bool has_earned_a_copy = prominent || hits_pay_for_size || is_at_risk;
    if (!has_earned_a_copy) {
        notes.why_not_kept = "the session keeps no copy of large files with under 1% of the samples";
        notes.is_needed = true;
        return;
    }
    try {
        if (!saved)
            fail("the session keeps no copy, since it could not be written");
        saved->copy(key, file.fd->get(), is_public);
        notes.why_not_kept.clear();
    } catch (const error& e) {
        notes.why_not_kept = e.what();
        notes.is_needed = true;
        if (!file.is_removable)
            hold({key, described.name, file, is_public, true});
    }
}

void image_keeper::keep(image& described, file_reference file, saved_files* saved, bool prominent)
{
    file_notes& notes = *file.notes;
    const bool needs_bytes = !notes.identity || (prominent && notes.is_needed);
    if (needs_bytes && !file.is_open())
        reopen(file, described.name);
    if (file.is_open() && !notes.identity)
        notes.identity = identify(file);

    const file_identity found = notes.identity.value_or(file_identity{
        .problem =
            "it was removed or unmounted, and its process had ended, before the collector could read it"});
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
        notes.is_needed = !notes.identity;
        return;
    }
    if (saved && saved->holds(described.content_key())) {
        notes.why_not_kept.clear();
        notes.is_needed = false;
    } else if (file.is_open() && is_unwritten(file)) {
        save(described, file, saved, prominent);
    }
    described.problem = notes.why_not_kept;
}

void image_keeper::copy_held(saved_files& saved)
{
    for (auto one = held_.begin(); one != held_.end();) {
        bool is_done = saved.holds(one->key) || !is_unwritten(one->file);
        try {
            if (!is_done && (one->is_due || !is_at(one->path, one->file))) {
                saved.copy(one->key, one->file.fd->get(), one->is_public);
                is_done = true;
            }
        } catch (const error& e) {
            if (!one->is_due)
                warn(strf("{} has been removed or replaced, and {}", one->path, e.what()));
            one->is_due = true;
        }
        one = is_done ? held_.erase(one) : std::next(one);
    }
}

} // namespace op

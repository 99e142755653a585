#include "daemon/store/image_keeper.h"

#include "daemon/system/file_call.h"
#include "libutil++/base/error.h"
#include "libutil++/base/hash.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

/// Commits wait meanwhile, but a busy SD card may take seconds over one read.
constexpr i64 longest_stall_of_keeper = 5 * second;

constexpr const char* no_copy_for_hang = "the session keeps no copy, since its file system did not answer";

void copy_binary(const file_reference& original, saved_files& saved, u64 key, bool is_public)
{
    const auto read = [&](u64 offset, size_t size) {
        std::optional<std::string> piece = read_program_file(original.file, offset, size);
        if (!piece)
            throw error(no_copy_for_hang);
        if (piece->size() != size)
            fail("the session keeps no copy, since it shrank or could not be read while it was copied");
        return std::move(*piece);
    };
    saved.copy(key, original.size(), read, is_public);
}

} // namespace

/// Nothing if its file system does not answer.
std::optional<file_identity> image_keeper::identify(const file_reference& file)
{
    constexpr size_t most_identities = 2048;
    const struct stat& s = file.opened;
    const std::array<i64, 6> version{
        static_cast<i64>(s.st_dev), static_cast<i64>(s.st_ino), s.st_size,
        nanoseconds(s.st_mtim),     nanoseconds(s.st_ctim),     static_cast<i64>(file.file->part().start)};
    if (const auto known = identities_.find(version); known != identities_.end())
        return known->second;
    if (identities_.size() >= most_identities)
        identities_.clear();
    std::optional<file_identity> found = identify_binary(file);
    if (found)
        identities_.emplace(version, *found);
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
    const std::string& path = file.path_for(described.name);
    const std::optional<file_situation> now = inspect_binary(file, path);
    if (!now)
        notes.why_not_kept = no_copy_for_hang;
    if (!now || !now->is_unwritten)
        return;
    notes.is_needed = false;
    const bool is_installed = now->is_in_place && is_system_path(described.name) && !file.is_removable;
    if (is_installed) // it is copied only if an upgrade takes it away
        return hold({key, path, file, now->is_public, false});

    const bool is_small_program =
        notes.identity && notes.identity->is_program && described.size <= small_program;
    const bool may_be_overwritten = !now->is_the_collector && (now->is_recent || is_small_program);
    if (now->is_in_place && !may_be_overwritten && !file.member) { // a part of a file cannot be linked
        // A hard link has the original's mode but not the protection of its folders, and would keep an old
        // setuid program runnable.
        const bool may_be_linked = saved && now->is_public && !now->is_privileged;
        const bool is_linked = may_be_linked && saved->link(key, file.file->fd(), described.size);
        notes.why_not_kept = is_linked ? "" : "the session keeps no copy of large files that look installed";
        return;
    }
    const bool hits_pay_for_size = described.size <= always_copied + file.hits * bytes_earned_by_a_hit;
    const bool is_at_risk = now->is_in_place && file.hits >= hits_that_earn_a_copy_in_place;
    const bool has_earned_a_copy = prominent || hits_pay_for_size || is_at_risk;
    if (!has_earned_a_copy) {
        notes.why_not_kept = "the session keeps no copy of large files with under 1% of the samples";
        notes.is_needed = true;
        return;
    }
    try {
        if (!saved)
            fail("the session keeps no copy, since it could not be written");
        copy_binary(file, *saved, key, now->is_public);
        notes.why_not_kept.clear();
    } catch (const error& e) {
        notes.why_not_kept = e.what();
        notes.is_needed = true;
        if (!file.is_removable)
            hold({key, path, file, now->is_public, true});
    }
}

void image_keeper::keep(image& described, file_reference file, saved_files* saved, bool prominent)
{
    const file_patience patience(longest_stall_of_keeper);
    file_notes& notes = *file.notes;
    const bool needs_bytes = !notes.identity || (prominent && notes.is_needed);
    bool has_vanished = false;
    if (needs_bytes && !file.is_open()) {
        const opened_file again = reopen_binary(file, file.path_for(described.name));
        has_vanished = again.cause == ENOENT;
        if (again.file)
            file.file = hold_file(file.own_part_of(again.file));
    }
    if (file.is_open() && !notes.identity)
        notes.identity = identify(file);

    const char* const why_not_read =
        has_vanished
            ? "it was removed or unmounted, and its process had ended, before the collector could read it"
            : hung_file_system_problem;
    const file_identity found = notes.identity.value_or(file_identity{.problem = why_not_read});
    described.content = found.content;
    described.machine = found.machine;
    described.segments = found.segments;
    described.problem = found.problem;
    described.size = file.size();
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
    } else if (!keeps_copies_) {
        notes.why_not_kept = "the session keeps no copies of binaries, to spare the flash";
        notes.is_needed = false;
    } else if (file.is_open()) {
        save(described, file, saved, prominent);
    }
    described.problem = notes.why_not_kept;
}

/// Copies a held file if its time has come. False if it is to be held further.
bool image_keeper::settle(held_file& held, saved_files& saved)
{
    if (saved.holds(held.key))
        return true;
    if (!held.is_due && is_surely_at(held.file, held.path))
        return false;
    const std::optional<file_situation> now = inspect_binary(held.file, held.path);
    if (now && !now->is_unwritten)
        return true;
    if (!now || (now->is_in_place && !held.is_due))
        return false;
    try {
        copy_binary(held.file, saved, held.key, held.is_public);
        return true;
    } catch (const error& e) {
        if (!held.is_due)
            warn(strf("{} has been removed or replaced, and {}", held.path, e.what()));
        held.is_due = true;
        return false;
    }
}

void image_keeper::copy_held(saved_files& saved)
{
    const file_patience patience(longest_stall_of_keeper);
    for (auto one = held_.begin(); one != held_.end();)
        one = settle(*one, saved) ? held_.erase(one) : std::next(one);
}

} // namespace op

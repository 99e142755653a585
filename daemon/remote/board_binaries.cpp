#include "daemon/remote/board_binaries.h"

#include "libutil++/base/error.h"
#include "libutil++/elf/zip_archive.h"

namespace op {
namespace {

constexpr u64 largest_fetched_binary = 32 << 20;

bool is_at(const image& wanted, const std::string& path)
{
    return is_build_of(wanted, open_file_or_member(path).get());
}

void save_copy(saved_files& saved, const image& described, int file, bool is_public)
{
    const auto read = [&](u64 offset, size_t size) {
        std::string piece = read_at(file, offset, size);
        if (piece.size() != size)
            fail("it shrank while it was copied");
        return piece;
    };
    try {
        saved.copy(described.content_key(), size_of(file), read, is_public);
    } catch (const error& failure) {
        warn(strf("{}: {}", described.name, failure.what()));
    }
}

/// False if it must come from the board.
bool find_locally(saved_files& saved, const image& wanted, const local_binaries& local)
{
    const bool is_in_sysroot = !local.root.empty() && is_at(wanted, local.root + wanted.name);
    const bool is_installed_here = is_system_path(wanted.name) && is_at(wanted, wanted.name);
    if (saved.holds(wanted.content_key()) || is_in_sysroot || is_installed_here)
        return true;
    strings candidates = local.files;
    candidates.push_back(find_saved_file(local.previous, wanted.content_key()));
    for (const std::string& path : candidates) {
        const unique_fd file = open_regular(path);
        if (is_build_of(wanted, file.get())) {
            save_copy(saved, wanted, file.get(), is_readable_by_all(path));
            return true;
        }
    }
    return false;
}

} // namespace

void gather_binaries(session_receiver& receiver, const local_binaries& local, board_link& board)
{
    saved_files* const saved = receiver.saved();
    std::vector<const image*> missing;
    u64 missing_bytes = 0;
    strings other_builds; // in the sysroot
    for (const auto& [key, wanted] : receiver.files()) {
        const bool was_identified = wanted.content != fingerprint();
        if (!was_identified || find_locally(*saved, wanted, local))
            continue;
        if (!local.root.empty() && path_exists(local.root + wanted.name))
            other_builds.emplace_back(base_name(wanted.name));
        if (wanted.size > largest_fetched_binary) {
            warn(strf(
                "{} is over {} MB, and stays on the board; give its place here with --root or --image-path",
                wanted.name, largest_fetched_binary >> 20));
            continue;
        }
        missing.push_back(&wanted);
        missing_bytes += wanted.size;
    }
    if (!other_builds.empty())
        warn(strf("{} has other builds than the board of {}, so they are not used", local.root,
                  join(other_builds, ", ")));
    if (!missing.empty())
        warn(strf("fetching {} of the board's binaries ({} KB); Ctrl-C skips that", missing.size(),
                  missing_bytes >> 10));

    for (const image* wanted : missing) {
        const std::optional<board_link::fetched_binary> fetched = board.fetch_binary(*wanted);
        if (!fetched)
            return;
        if (is_build_of(*wanted, fetched->file.get()))
            save_copy(*saved, *wanted, fetched->file.get(), fetched->is_public);
        else
            warn(strf("{} has been changed or removed on the board", wanted->name));
    }
}

} // namespace op

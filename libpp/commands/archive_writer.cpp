#include "libpp/commands/archive_writer.h"

#include "libop/legacy/oprofile_session.h"
#include "libop/session/manifest_file.h"
#include "libop/session/remembered_places.h"
#include "libop/session/session_dir.h"
#include "libpp/select/sessions.h"
#include "libutil++/base/error.h"
#include "libutil++/elf/zip_archive.h"
#include "libutil++/os/progress.h"

namespace op {
namespace {

void refuse_to_overwrite(const std::string& original, const std::string& copy)
{
    if (absolute_path(copy) == absolute_path(original))
        fail("{} would be overwritten by its own copy; choose another --output-directory", original);
}

/// False, with errno set, if the original cannot be opened. The copy has no setuid bit, and is readable by
/// others only if they can read the original where it is.
bool copy_into(const folder& top, const std::string& place, const std::string& original)
{
    const unique_fd source = open_file_or_member(original);
    if (!source)
        return false;
    const struct stat status = status_of(source.get());
    const mode_t execute_bits = status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH);
    const mode_t read_write_bits = is_readable_by_all(archive_of_path(original)) ? 0644 : 0600;
    const unique_fd copy = top.create_below(place, execute_bits | read_write_bits);
    copy_contents(source.get(), copy.get(), static_cast<u64>(status.st_size), top.path() + place);
    // OProfile's sessions know a binary by its mtime.
    const timespec times[] = {status.st_atim, status.st_mtim};
    futimens(copy.get(), times);
    return true;
}

/// Leaves out the manifest, the places of this machine, and the session's copies of binaries, which are
/// packed at their recorded paths.
void copy_sample_files(const folder& samples, const std::string& name, const std::string& session)
{
    for (const std::string& path : files_below(session))
        if (!path.starts_with("manifest") && path != places_file_name && !path.starts_with("saved/"))
            copy_into(samples, strf("{}/{}", name, path), strf("{}/{}", session, path));
}

/// Whether the copy is whole. The manifest goes first: a collector only appends to a segment's files, so a
/// later copy of them holds all that the manifest commits. A merge, though, deletes segments, and spoils the
/// copy.
bool try_to_copy_session(const folder& samples, const std::string& name, const std::string& session)
{
    samples.remove(name);
    if (holds_oprofile_session(session)) {
        copy_sample_files(samples, name, session);
        return true;
    }
    const bool has_manifest = copy_into(samples, name + "/manifest", session + "/manifest");
    manifest copied;
    if (const std::optional<folder> copy = samples.find(name)) {
        strings damage; // reading the samples has reported it
        copied = load_manifest(*copy, read_manifest_bytes(*copy), damage);
    }
    copy_sample_files(samples, name, session);
    const auto still_exists = [&](const segment_entry& segment) {
        return is_folder(strf("{}/segments/{}", session, segment.id));
    };
    return has_manifest && std::all_of(copied.segments.begin(), copied.segments.end(), still_exists);
}

void copy_session(const folder& top, const std::string& session)
{
    constexpr int most_tries = 20;
    const std::string name = session_name_of(session);
    const folder samples = top.make("var").make("lib").make("oprofile").make("samples");
    refuse_to_overwrite(session, samples.path_of(name));
    for (int tries = 0; tries < most_tries; ++tries)
        if (try_to_copy_session(samples, name, session))
            return;
    warn(strf("{} is damaged, and was copied as it is", session));
}

} // namespace

void write_archive(const std::string& output_dir, const archive_plan& plan, const strings& sessions)
{
    const folder top = folder::create(output_dir, {.file_mode = 0755}); // programs stay executable
    progress copying("copying");
    u64 done = 0;
    for (const auto& [place, original] : plan) {
        copying.show(done, plan.size());
        refuse_to_overwrite(original, top.path_of(place));
        if (!copy_into(top, place, original))
            warn(strf("{} is left out: {}", original, errno_text()));
        ++done;
    }
    for (const std::string& session : sessions)
        copy_session(top, session);
}

} // namespace op

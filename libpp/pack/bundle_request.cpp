#include "libpp/pack/bundle_request.h"

#include "libop/bundle/pack_session.h"
#include "libop/legacy/oprofile_session.h"
#include "libop/session/saved_files.h"
#include "libop/session/session_dir.h"
#include "libpp/select/sessions.h"
#include "libutil++/base/error.h"
#include "libutil++/elf/zip_archive.h"
#include "libutil++/os/process.h"
#include "libutil++/os/progress.h"

namespace op {
namespace {

void pack_file(bundle_writer& bundle, const std::string& place, const std::string& original)
{
    if (const unique_fd file = open_file_or_member(original))
        bundle.add_copy(place, file.get(), is_readable_by_all(archive_of_path(original)));
    else
        warn(strf("{} is left out: {}", original, errno_text()));
}

void pack_oprofile_session(bundle_writer& bundle, const std::string& session, const time_range& range)
{
    if (!range.is_everything())
        fail("{} was written by OProfile, which stored no times; leave out --since and --until", session);
    for (const std::string& path : files_below(session))
        pack_file(bundle, strf("{}/{}", place_of_session(session_name_of(session)), path),
                  strf("{}/{}", session, path));
}

/// They go where a collector keeps its own, so that several builds with one path have room.
void pack_binaries_at_hand(bundle_writer& bundle, const std::string& session, const packed_session& packed)
{
    for (const auto& [key, described] : packed.files) {
        std::string original = find_saved_file(session, key);
        if (original.empty() && is_build_of(described, open_file_or_member(described.name).get()))
            original = described.name;
        if (original.empty())
            warn(strf("{} is left out: it has been changed or removed", described.name));
        else
            pack_file(bundle,
                      strf("{}/saved/{}", place_of_session(session_name_of(session)), name_of_link(key)),
                      original);
    }
}

} // namespace

void write_bundle(const bundle_request& request)
{
    check_session_names_differ(request.sessions);
    bundle_writer bundle(request.path);
    bool has_samples = false;
    for (const std::string& session : request.sessions) {
        if (holds_oprofile_session(session)) {
            pack_oprofile_session(bundle, session, request.range);
            has_samples = true;
            continue;
        }
        mention_unwritten_samples(session, request.range);
        const packed_session packed = pack_session(bundle, session, session_name_of(session), request.range);
        has_samples = has_samples || packed.samples != 0;
        if (request.binaries == packed_binaries::at_hand)
            pack_binaries_at_hand(bundle, session, packed);
    }
    if (!has_samples && request.range.is_everything())
        fail("there are no samples in {}; record some first", join(request.sessions, " and "));
    if (!has_samples)
        fail("{} has no samples from that time; widen --since or --until", join(request.sessions, " and "));

    progress packing("packing");
    u64 done = 0;
    for (const auto& [place, original] : request.files) {
        packing.show(done, request.files.size());
        pack_file(bundle, place, original);
        ++done;
    }
    bundle.finish();
}

} // namespace op

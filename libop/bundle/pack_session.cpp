#include "libop/bundle/pack_session.h"

#include "libop/config/defaults.h"
#include "libop/session/interval_reader.h"
#include "libop/session/manifest_file.h"
#include "libop/session/segment_encoder.h"
#include "libop/session/segment_reader.h"
#include "libutil++/base/error.h"

namespace op {
namespace {

/// Writes intervals into a bundle, in segments that are small enough to be put together in memory.
class session_packer {
public:
    session_packer(bundle_writer& bundle, std::string place, bool is_public)
        : bundle_(bundle), place_(std::move(place)), is_public_(is_public)
    {
    }

    void add(const recording_info& info, const interval& next)
    {
        constexpr u64 largest_segment = 2 << 20;
        if (open_ && (info != manifest_.info || open_->entry().length > largest_segment))
            close_segment();
        manifest_.info = info;
        if (!open_)
            open_.emplace(manifest_.next_id++, segment_header{info}, segment_layout::packed_raw);
        open_->append(next, next.ids);
    }

    /// `original` tells what was dropped before, if that matters.
    void finish(const manifest* original)
    {
        if (open_)
            close_segment();
        if (original) {
            manifest_.dropped_samples = original->dropped_samples;
            manifest_.dropped_until = original->dropped_until;
        }
        const std::string block =
            encode_block(block_type::manifest, 0, encode(manifest_), /*may_compress=*/false);
        bundle_.add(place_ + "/manifest", block, is_public_);
    }

private:
    void close_segment()
    {
        for (const auto& [path, bytes] : open_->take_pieces())
            bundle_.add(strf("{}/segments/{}/{}", place_, open_->entry().id, path), bytes,
                        is_public_ && !path.ends_with(private_file_suffix));
        manifest_.segments.push_back(open_->entry());
        open_.reset();
    }

    bundle_writer& bundle_;
    std::string place_;
    bool is_public_;
    manifest manifest_;
    std::optional<segment_encoder> open_;
};

/// Takes a session's intervals in order, also while a collector merges them.
class session_cutter {
public:
    session_cutter(const folder& session, const time_range& range, session_packer& packer)
        : session_(session), range_(range), packer_(packer)
    {
    }

    packed_session cut()
    {
        constexpr int most_tries = 20;
        for (int tries = 0; !pack_what_is_left(); ++tries)
            if (tries == most_tries)
                fail("{} keeps changing while it is packed; raise the daemon's --max-size", session_.path());
        add_late_jit_names();
        pass_on_last();
        packer_.finish(range_.since < contents_.dropped_until ? &contents_ : nullptr);
        for (const std::string& text : damage_)
            warn(text);
        return std::move(packed_);
    }

private:
    /// False if a segment has gone, since the collector has merged or dropped it.
    bool pack_what_is_left()
    {
        const std::string bytes = read_manifest_bytes(session_);
        contents_ = load_manifest(session_, bytes, damage_);
        const interval_ids packed_before = ids_;
        const auto is_wanted = [&](const interval_record& record) {
            const bool is_new = !shares_intervals(record.ids, packed_before);
            if (!is_new && !holds_intervals(packed_before, record.ids))
                warn(
                    strf("up to {} samples are left out, since the daemon merged them with packed ones; pack "
                         "again",
                         record.samples));
            return is_new && range_.overlaps(record.span);
        };
        for (const segment_entry& entry : contents_.segments) {
            if (!range_.overlaps(entry.span))
                continue;
            const size_t known_damage = damage_.size();
            bool has_gone = false;
            const auto check_for_merge = [&] {
                has_gone = has_gone || (damage_.size() > known_damage && !is_still_listed(entry));
                return has_gone;
            };
            read_intervals(
                session_, contents_, entry, is_wanted,
                [&](const recording_info& info, interval next) {
                    if (!check_for_merge())
                        take(info, std::move(next));
                },
                damage_);
            if (check_for_merge()) {
                damage_.resize(known_damage);
                return false;
            }
        }
        return true;
    }

    bool is_still_listed(const segment_entry& entry) const
    {
        strings damage;
        const manifest now = load_manifest(session_, read_manifest_bytes(session_), damage);
        return std::ranges::count(now.segments, entry.id, &segment_entry::id) != 0;
    }

    void take(const recording_info& info, interval next)
    {
        pass_on_last();
        append_ids(ids_, next.ids);
        packed_.samples += next.samples.total();
        for (const image_samples& sampled : next.samples.images) {
            if (sampled.image.kind == image_kind::file)
                packed_.files.try_emplace(sampled.image.content_key(), sampled.image);
            else if (sampled.image.kind == image_kind::anonymous)
                jit_code_.image_number(sampled.image);
        }
        last_ = {info, std::move(next)};
    }

    void pass_on_last()
    {
        if (!last_)
            return;
        auto& [info, held] = *last_;
        if (!damage_.empty())
            info.notes.emplace_back("The session was damaged when it was packed, so samples may be missing");
        packer_.add(info, held);
        last_.reset();
    }

    /// A perf map that was written after the end of the range names samples within it.
    void add_late_jit_names()
    {
        if (!last_ || jit_code_.images.empty())
            return;
        strings damage; // which costs no samples
        for (const segment_entry& entry : contents_.segments)
            if (entry.span.end > range_.until)
                read_jit_names(segment_index(session_, contents_, entry, damage), jit_code_);
        last_->second.samples.add_counts(jit_code_, {});
    }

    const folder& session_;
    const time_range& range_;
    session_packer& packer_;
    manifest contents_;
    strings damage_;
    interval_ids ids_;                                        ///< of what has been taken
    sample_counts jit_code_;                                  ///< its images of that kind
    std::optional<std::pair<recording_info, interval>> last_; ///< held back, to carry late names
    packed_session packed_;
};

} // namespace

std::string place_of_session(const std::string& name)
{
    return strf("{}/samples/{}", system_session_dir, name);
}

packed_session pack_session(bundle_writer& bundle, const std::string& path, const std::string& name,
                            const time_range& range)
{
    const folder session = open_session(path);
    session_packer packer(bundle, place_of_session(name), is_readable_by_all(path + "/manifest"));
    return session_cutter(session, range, packer).cut();
}

} // namespace op

#include "libpp/push/session_pusher.h"

#include "libop/session/interval_reader.h"
#include "libop/session/manifest_file.h"
#include "libop/session/session_dir.h"
#include "libutil++/base/hash.h"

namespace op {
namespace {

/// It changes when the segment grows, and differs between sessions.
u64 state_of(const folder& session, const segment_entry& entry)
{
    return hash_bytes(
        strf("{} {} {} {} {}", session.path(), entry.id, entry.length, entry.span.start, entry.span.end));
}

/// Whether the collector has merged or dropped the segment, or has been reset.
bool has_gone(const folder& session, const segment_entry& entry)
{
    strings damage;
    const manifest now = load_manifest(session, read_manifest_bytes(session), damage);
    return std::ranges::count(now.segments, entry.id, &segment_entry::id) == 0;
}

} // namespace

void session_pusher::push(const strings& sessions)
{
    const unique_fd lock = sent_.lock();
    const u64 generation = sent_.generation();
    sent_.load(destination_.connect());
    if (sent_.generation() != generation)
        finished_segments_.clear();
    finished_in_this_round_.clear();
    unconfirmed_ = {};
    unconfirmed_ids_.clear();

    for (const std::string& path : sessions) {
        if (holds_oprofile_session(path))
            fail("{} was written by OProfile, which stored no intervals; record with this version", path);
        const folder session = open_session(path);
        while (!push_what_is_left(session))
            flush();
    }
    flush();
    finished_segments_ = std::move(finished_in_this_round_);
}

/// False if the session has changed, and must be read again.
bool session_pusher::push_what_is_left(const folder& session)
{
    strings damage;
    const manifest contents = load_manifest(session, read_manifest_bytes(session), damage);
    for (const segment_entry& entry : contents.segments) {
        const u64 state = state_of(session, entry);
        if (!finished_segments_.contains(state)) {
            std::ranges::for_each(std::exchange(damage, {}), warn);
            if (!push_segment(session, contents, entry))
                return false;
        }
        finished_in_this_round_.insert(state);
    }
    return true;
}

/// False if the segment was taken away meanwhile. That looks like damage, but its intervals are elsewhere,
/// whole.
bool session_pusher::push_segment(const folder& session, const manifest& contents, const segment_entry& entry)
{
    strings damage;
    bool is_gone = false;
    const auto is_still_there = [&] {
        is_gone = is_gone || (!damage.empty() && has_gone(session, entry));
        return !is_gone;
    };
    const auto take = [&](const recording_info& info, const interval& next) {
        if (!is_still_there())
            return;
        destination_.add(info, next);
        append_ids(unconfirmed_ids_, next.ids);
        ++unconfirmed_.intervals;
        unconfirmed_.samples += next.samples.total();
        if (destination_.is_full())
            flush();
    };
    read_intervals(
        session, contents, entry, [&](auto& record) { return is_wanted(record); }, take, damage);
    if (!is_still_there())
        return false;
    std::ranges::for_each(damage, warn);
    return true;
}

bool session_pusher::is_wanted(const interval_record& record)
{
    if (sent_.has_all_of(record.ids))
        return false;
    if (destination_.drops_repeats() || !sent_.has_some_of(record.ids))
        return true;
    warn(
        strf("up to {} samples are not sent, since the collector has merged them with some that {} has; push "
             "more often",
             record.samples, destination_.url()));
    append_ids(unconfirmed_ids_, record.ids);
    unconfirmed_.undelivered_samples += record.samples;
    return false;
}

void session_pusher::flush()
{
    const u64 refused = destination_.flush();
    sent_.add(std::exchange(unconfirmed_ids_, {}));
    const push_totals confirmed = std::exchange(unconfirmed_, {});
    totals_.intervals += confirmed.intervals;
    totals_.samples += confirmed.samples - refused;
    totals_.undelivered_samples += confirmed.undelivered_samples + refused;
}

} // namespace op

#include "daemon/remote/session_receiver.h"

#include "libop/session/interval_reader.h"
#include "libop/session/manifest_file.h"
#include "libutil++/base/error.h"

#include <fcntl.h>

namespace op {

session_receiver::session_receiver(session_dir& place, plan how) : place_(place), how_(std::move(how)) {}

void session_receiver::start_over()
{
    scratch_.place().remove("segments");
    staged_bytes_ = 0;
}

void session_receiver::take_piece(const message& piece)
{
    constexpr size_t deepest_path = 4; // segments/ID/images/NAME
    const strings names = confined_components(piece.name);
    if (names.size() < 3 || names.size() > deepest_path || names[0] != "segments")
        fail("the board has sent {}, which is no file of a session", piece.name);
    folder holder = scratch_.place().make(names[0]);
    for (size_t level = 1; level + 1 < names.size(); ++level)
        holder = holder.make(names[level]);
    const unique_fd file = holder.update_file(names.back(), O_APPEND, 0600);

    const u64 size = size_of(file.get());
    staged_bytes_ +=
        in_whole_blocks(size + piece.bytes.size()) - in_whole_blocks(size) + (size == 0 ? 1024 : 0);
    if (staged_bytes_ > 4 * how_.max_size)
        fail("the board has sent far more than --max-size allows");
    write_all(file.get(), piece.bytes, holder.path_of(names.back()));
}

void session_receiver::open_session(const recording_info& info, const interval_ids& first_ids)
{
    if (const std::optional<folder> current = place_.samples().find("current"))
        stored_ids_ = list_interval_ids(*current);
    const bool is_session_of_this_run =
        !first_ids.empty() && std::ranges::count(stored_ids_, first_ids[0].run, &interval_id::run) != 0;
    if (!how_.append && !is_session_of_this_run) {
        place_.rotate();
        stored_ids_.clear();
    }
    writer_.emplace(place_.open_current(), info, how_.max_size);
    store_remembered_places(place_.open_current(), how_.places);
}

void session_receiver::store(const recording_info& info, const interval& next)
{
    if (!writer_)
        open_session(info, next.ids);
    append_ids(seen_ids_, next.ids);
    samples_ += next.samples.busy_total();
    trouble_ += next.samples.trouble;
    for (const image_samples& sampled : next.samples.images)
        if (sampled.image.kind == image_kind::file)
            files_.try_emplace(sampled.image.content_key(), sampled.image);

    if (shares_intervals(next.ids, stored_ids_))
        return;

    for (const interval_id& id : next.ids)
        if (id.first != 0 && !shares_intervals({{id.run, id.first - 1, id.first - 1}}, stored_ids_))
            warn("some samples are lost, since the board ran out of room before it could send them; use a "
                 "lower "
                 "rate, or a faster link");
    writer_->describe(info);
    writer_->commit({&next, 1});
    append_ids(stored_ids_, next.ids);
    if (const u64 dropped = writer_->keep_within_size())
        warn(strf("dropped the oldest {} samples to stay within --max-size", dropped));
}

void session_receiver::take_manifest(const message& sent)
{
    const folder& staged = scratch_.place();
    damage_.clear();
    const manifest contents = load_manifest(staged, sent.bytes, damage_);
    const auto is_new = [&](const interval_record& record) {
        return !holds_intervals(seen_ids_, record.ids);
    };
    std::set<std::string> listed;
    for (const segment_entry& entry : contents.segments) {
        listed.insert(std::to_string(entry.id));
        if (std::ranges::count(read_segments_, entry) != 0)
            continue;
        // A segment is cut short if the board has dropped it meanwhile.
        const size_t known_damage = damage_.size();
        const auto store_if_whole = [&](const recording_info& info, const interval& next) {
            if (damage_.size() == known_damage)
                store(info, next);
        };
        read_intervals(staged, contents, entry, is_new, store_if_whole, damage_);
    }
    if (damage_.empty())
        read_segments_ = contents.segments;

    const folder segments = staged.make("segments");
    for (const std::string& name : segments.list())
        if (!listed.contains(name))
            segments.remove(name);
    staged_bytes_ = staged.footprint("segments");
}

void session_receiver::finish() const
{
    for (const std::string& text : damage_)
        warn("some of the board's samples are left out: " + text);
}

} // namespace op

#include "daemon/store/recent_history.h"

namespace op {

void recent_history::add(const recording_info& info, const interval& next)
{
    constexpr size_t most_bytes = 4 << 20;
    segment_encoder encoder(next_id_++, {info}, segment_layout::packed);
    encoder.append(next, next.ids);
    kept_segment& added = segments_.emplace_back(kept_segment{encoder.entry(), encoder.take_pieces()});
    for (const file_piece& piece : added.pieces)
        added.bytes += piece.bytes.size();
    kept_time_ += next.span.length();
    kept_bytes_ += added.bytes;

    while (segments_.size() > 1) {
        const kept_segment& oldest = segments_.front();
        const bool is_needed = kept_time_ - oldest.entry.span.length() < length_;
        if (is_needed && kept_bytes_ <= most_bytes)
            break;
        kept_time_ -= oldest.entry.span.length();
        kept_bytes_ -= oldest.bytes;
        segments_.pop_front();
    }
}

void recent_history::clear()
{
    segments_.clear();
    kept_time_ = 0;
    kept_bytes_ = 0;
}

void recent_history::write_to(const folder& session, const recording_info& info) const
{
    manifest contents{.info = info, .next_id = next_id_};
    for (const kept_segment& segment : segments_) {
        for (const file_piece& piece : segment.pieces) {
            const std::string path = strf("segments/{}/{}", segment.entry.id, piece.path);
            write_all(session.create_below(path, allowed_mode_of(path)).get(), piece.bytes, "the snapshot");
        }
        contents.segments.push_back(segment.entry);
    }
    write_all(session.create_file("manifest").get(), encode_block(block_type::manifest, 0, encode(contents)),
              "the snapshot");
}

} // namespace op

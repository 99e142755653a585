#include "libop/session/segment_index.h"

#include "libutil++/base/hash.h"

#include <set>

namespace op {

segment_index::segment_index(const folder& session, const manifest& contents, const segment_entry& entry,
                             strings& damage)
    : entry_(entry), damage_(damage)
{
    if (const std::optional<folder> segments = session.find("segments"))
        place_ = segments->find(std::to_string(entry.id));
    if (!place_) {
        damage_.push_back(
            strf("{}/segments/{} is missing, with its {} samples", session.path(), entry.id, entry.samples));
        return;
    }
    if (entry.signature == contents.info_signature)
        header_.info = contents.info;
    bytes_ = load(*place_, "intervals", entry.length);
    for_each_block(place_->path_of("intervals"), bytes_, [&](const block& next) { take_block(next); });
    for (const auto& [number, record] : intervals_)
        for (const file_length& file : record.grown_files)
            lengths_[file.path] = file.length;
    make_up_missing_ids();
}

void segment_index::take_block(const block& next)
{
    const bool is_committed = next.interval < entry_.intervals;
    if (next.type == block_type::segment)
        header_ = decode_segment_header(next.format, next.payload());
    else if (next.type == block_type::interval && is_committed)
        intervals_.emplace(next.interval, decode_interval(next.format, next.payload()));
    else if (next.type == block_type::labels && is_committed)
        label_blocks_.emplace(next.interval, next);
    else if (next.type == block_type::files && is_committed)
        files_blocks_.push_back(next);
}

const std::map<std::string, std::string>& segment_index::packed_files() const
{
    if (packed_files_)
        return *packed_files_;
    std::map<std::string, std::string>& files = packed_files_.emplace();
    u64 expanded = 0;
    for (const block& next : files_blocks_) {
        try {
            expanded += next.size;
            if (expanded > largest_session_file)
                fail("it expands past the limit of {} MB", largest_session_file >> 20);
            for (const file_piece& piece : decode_file_pieces(next.payload()))
                files[piece.path] += piece.bytes;
        } catch (const error& cause) {
            note_damage(place_->path_of("intervals"), cause.what());
        }
    }
    return files;
}

/// Null if there is no such folder.
const folder* segment_index::images() const
{
    if (!images_)
        images_ = place_->find("images");
    return images_ ? &*images_ : nullptr;
}

/// Format 1 stores no ids. These are the same for every copy of the segment, also while it grows.
void segment_index::make_up_missing_ids()
{
    if (intervals_.empty())
        return;
    const i64 first_start = intervals_.begin()->second.span.start;
    const u64 run = hash_bytes(strf("{} {} {}", header_.info.host, entry_.id, first_start));
    for (auto& [number, record] : intervals_)
        if (record.ids.empty())
            record.ids.push_back({run, number, number});
}

strings segment_index::image_files() const
{
    std::set<std::string> names;
    const auto add_names_in = [&](const auto& by_path) {
        for (const auto& [path, unused] : by_path)
            if (path.starts_with("images/"))
                names.emplace(base_name(path));
    };
    add_names_in(packed_files());
    if (has_all_intervals())
        add_names_in(lengths_);
    else if (images()) // the lost records may have named further files
        for (const std::string& name : images()->list())
            names.insert(name);
    return {names.begin(), names.end()};
}

bool segment_index::has_stacks_file() const
{
    if (packed_files().contains("stacks"))
        return true;
    return has_all_intervals() ? lengths_.contains("stacks") : place_->status("stacks").has_value();
}

std::vector<label_set> segment_index::label_sets_of(u32 interval) const
{
    const auto found = label_blocks_.find(interval);
    try {
        if (found != label_blocks_.end())
            return decode_label_sets(found->second.payload());
    } catch (const error& cause) {
        note_damage(place_->path_of("intervals"), cause.what());
    }
    return {};
}

void segment_index::note_damage(const std::string& path, std::string_view cause) const
{
    damage_.push_back(strf("{} is damaged: {}", path, cause));
}

void segment_index::read_blocks(const std::string& path, const std::function<void(const block&)>& use) const
{
    if (const auto packed = packed_files().find(path); packed != packed_files().end())
        return for_each_block(place_->path_of("intervals"), packed->second, use);
    const folder* const holder = path.starts_with("images/") ? images() : &*place_;
    if (!holder) // the caller finds that samples are missing
        return;
    // While an interval's record is lost, the length is not known: that interval may have raised it.
    std::optional<u64> committed;
    if (has_all_intervals())
        committed = lengths_.contains(path) ? lengths_.at(path) : 0;
    const std::string name(base_name(path));
    for_each_block(holder->path_of(name), load(*holder, name, committed), use);
}

/// The file's first `committed` bytes, or all of it.
std::string segment_index::load(const folder& holder, const std::string& name,
                                std::optional<u64> committed) const
{
    const unique_fd file = open_regular_at(holder.fd(), name);
    if (!file) {
        damage_.push_back(strf("{} cannot be read: {}", holder.path_of(name), errno_text()));
        return {};
    }
    const u64 size = size_of(file.get());
    const u64 expected = committed.value_or(size);
    const u64 available = std::min(size, expected);
    if (available > largest_session_file) {
        damage_.push_back(
            strf("{} is larger than the limit of {} MB", holder.path_of(name), largest_session_file >> 20));
        return {};
    }
    std::string bytes = read_at(file.get(), 0, static_cast<size_t>(available));
    if (bytes.size() < expected)
        note_damage(holder.path_of(name), strf("it is cut short, at {} of {} bytes", bytes.size(), expected));
    return bytes;
}

void segment_index::for_each_block(const std::string& path, std::string_view bytes,
                                   const std::function<void(const block&)>& use) const
{
    const block_list list = split_blocks(bytes);
    if (list.bad_bytes != 0)
        note_damage(path, strf("{} bytes fail their checksum", list.bad_bytes));
    std::optional<std::string> last_cause;
    for (const block& next : list.blocks) {
        try {
            use(next);
        } catch (const error& cause) {
            last_cause = cause.what();
        }
    }
    if (last_cause)
        note_damage(path, *last_cause);
}

} // namespace op

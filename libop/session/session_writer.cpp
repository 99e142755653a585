#include "libop/session/session_writer.h"

#include "libop/session/manifest_file.h"
#include "libop/session/merge.h"
#include "libop/session/segment_index.h"

namespace op {
namespace {

// These bound the memory that a merge takes, and what a report on a short range must read.
constexpr u64 largest_open_segment = 1 << 20;
constexpr u32 most_intervals_per_segment = 360;

} // namespace

session_writer::session_writer(folder session, recording_info info, u64 max_size, write_style style)
    : session_(std::move(session)), max_size_(max_size), style_(style), saved_(session_, max_size / 2)
{
    strings damage;
    manifest next = load_manifest(session_, read_manifest_bytes(session_), damage);
    for (const std::string& text : damage)
        warn(text);
    next.info = std::move(info);
    if (!next.segments.empty()) // a crash may have left a tail
        next.segments.back().footprint =
            session_.make("segments").footprint(std::to_string(next.segments.back().id));
    publish(std::move(next));
    remove_unlisted_segments();
    remove_unused_copies();
}

void session_writer::publish(manifest next)
{
    store_manifest(session_, next);
    manifest_ = std::move(next);
}

void session_writer::remove_unlisted_segments()
{
    const folder segments = session_.make("segments");
    std::set<std::string> listed;
    for (const segment_entry& entry : manifest_.segments)
        listed.insert(std::to_string(entry.id));
    for (const std::string& name : segments.list())
        if (!listed.contains(name))
            segments.remove(name);
}

void session_writer::remove_unused_copies()
{
    if (saved_.footprint() == 0)
        return;
    std::set<u64> used;
    for (const segment_entry& entry : manifest_.segments) {
        const std::string images = strf("/proc/self/fd/{}/segments/{}/images", session_.fd(), entry.id);
        strings damage;
        const strings names = style_ == write_style::sparing
                                  ? segment_index(session_, manifest_, entry, damage).image_files()
                                  : list_folder(images);
        for (const std::string& name : names) {
            const std::string content_key = name.substr(name.find('-') + 1); // see image_file_name()
            used.insert(parse_number(content_key, 16).value_or(0));
        }
    }
    saved_.keep_only(used);
}

void session_writer::commit(std::span<const interval> intervals)
{
    try {
        manifest next = manifest_;
        if (!open_) {
            const segment_layout layout =
                style_ == write_style::sparing ? segment_layout::packed : segment_layout::file_per_image;
            open_.emplace(session_.make("segments"), next.next_id++, segment_header{next.info}, layout);
            next.segments.emplace_back();
        }
        for (const interval& one : intervals) {
            const interval_ids own_id{{run_, next_interval_, next_interval_}};
            open_->append(one, one.ids.empty() ? own_id : one.ids);
            ++next_interval_;
        }
        open_->sync();
        next.segments.back() = open_->entry();
        publish(std::move(next));
    } catch (const error&) {
        open_.reset();
        remove_unlisted_segments();
        throw;
    }
    const bool is_large = open_->entry().footprint >= std::min(largest_open_segment, max_size_ / 8);
    const bool is_long = open_->entry().intervals >= most_intervals_per_segment;
    if (is_large || is_long)
        open_.reset();
}

bool session_writer::is_in_place(const folder& samples, const std::string& name) const
{
    return samples.holds(name, session_.fd()) && saved_.is_in(session_) && session_.status("manifest");
}

void session_writer::describe(const recording_info& info)
{
    if (info == manifest_.info)
        return;
    manifest_.info = info;
    open_.reset();
}

void session_writer::add_note(const std::string& note)
{
    strings& notes = manifest_.info.notes;
    if (std::find(notes.begin(), notes.end(), note) != notes.end())
        return;
    notes.push_back(note);
    open_.reset();
}

u64 session_writer::footprint() const
{
    constexpr u64 manifest_bytes_per_segment = 96;
    u64 bytes = saved_.footprint() + 8 * in_whole_blocks(1); // folders, the lock and the manifest's head
    for (const segment_entry& entry : manifest_.segments)
        bytes += entry.footprint + manifest_bytes_per_segment;
    return bytes;
}

bool session_writer::merge_once()
{
    const size_t closed_count = manifest_.segments.size() - (open_ ? 1 : 0);
    const std::span<const segment_entry> closed(manifest_.segments.data(), closed_count);
    const auto plan = plan_merge(closed, std::min(2 * largest_open_segment, max_size_));
    if (!plan)
        return false;
    manifest next = manifest_;
    try {
        const auto first = next.segments.begin() + static_cast<std::ptrdiff_t>(plan->first);
        const u64 new_id = next.next_id++;
        if (const auto merged = merge_segments(session_, closed.subspan(plan->first, plan->count), new_id)) {
            *first = *merged;
            next.segments.erase(first + 1, first + static_cast<std::ptrdiff_t>(plan->count));
        } else {
            first->signature = never_merged;
        }
        publish(std::move(next));
    } catch (const error&) {
        remove_unlisted_segments();
        throw;
    }
    remove_unlisted_segments();
    return true;
}

/// Returns how many samples it held.
u64 session_writer::drop_oldest_segment()
{
    manifest next = manifest_;
    const segment_entry oldest = next.segments.front();
    next.segments.erase(next.segments.begin());
    next.dropped_samples += oldest.samples;
    next.dropped_until = std::max(next.dropped_until, oldest.span.end);
    publish(std::move(next));
    remove_unlisted_segments();
    remove_unused_copies();
    return oldest.samples;
}

u64 session_writer::keep_within_size()
{
    // For the next interval, a merge in progress and the log.
    const u64 headroom = std::min<u64>(max_size_ / 3, 6 << 20);
    u64 dropped = 0;
    while (footprint() > max_size_ - headroom) {
        const bool may_merge = style_ == write_style::usual;
        if (may_merge && merge_once())
            continue;
        if (may_merge && open_ && open_->entry().intervals > 1)
            open_.reset(); // so that it can be merged
        else if (manifest_.segments.size() > 1)
            dropped += drop_oldest_segment();
        else
            break;
    }
    return dropped;
}

} // namespace op

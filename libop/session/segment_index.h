#pragma once

#include "libop/session/records.h"
#include "libutil++/os/folder.h"

#include <functional>

namespace op {

/// A segment's `intervals` file, which tells what the segment holds and how much of its other files is
/// committed. Damage is never thrown: it is described in the list given, and the rest is read.
class segment_index {
public:
    /// The manifest's info stands in for a damaged header, if it is what the segment was recorded with.
    segment_index(const folder& session, const manifest& contents, const segment_entry& entry,
                  strings& damage);
    segment_index(const segment_index&) = delete;
    segment_index& operator=(const segment_index&) = delete;

    /// Nothing if the whole segment is missing.
    const std::optional<folder>& place() const { return place_; }
    const segment_entry& entry() const { return entry_; }
    const segment_header& header() const { return header_; }
    /// The intact ones, by number.
    const std::map<u32, interval_record>& intervals() const { return intervals_; }
    bool has_all_intervals() const { return intervals_.size() == entry_.intervals; }
    /// The names in `images/`, sorted. A packed segment's count too.
    strings image_files() const;
    bool has_stacks_file() const;
    bool is_packed() const { return !files_blocks_.empty(); }
    /// Empty if they are lost, which has been described as damage.
    std::vector<label_set> label_sets_of(u32 interval) const;

    /// Passes the committed, intact blocks of a file to `use`, which may throw. `path` is the file's path
    /// within the segment.
    void read_blocks(const std::string& path, const std::function<void(const block&)>& use) const;
    void note_damage(const std::string& path, std::string_view cause) const;

private:
    void take_block(const block& next);
    void make_up_missing_ids();
    const std::map<std::string, std::string>& packed_files() const;
    const folder* images() const;
    std::string load(const folder& holder, const std::string& name, std::optional<u64> committed) const;
    void for_each_block(const std::string& path, std::string_view bytes,
                        const std::function<void(const block&)>& use) const;

    std::optional<folder> place_;
    segment_entry entry_;
    strings& damage_;
    std::string bytes_;
    segment_header header_;
    std::map<u32, interval_record> intervals_;
    std::map<u32, block> label_blocks_;  ///< by interval; they point into `bytes_`
    std::map<std::string, u64> lengths_; ///< committed bytes, by path
    std::vector<block> files_blocks_;    ///< of a packed segment; they point into `bytes_`
    // These two are filled at their first use.
    mutable std::optional<std::map<std::string, std::string>> packed_files_; ///< by path
    mutable std::optional<folder> images_;
};

} // namespace op

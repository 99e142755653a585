#pragma once

#include "libop/session/segment_encoder.h"
#include "libutil++/os/folder.h"

#include <set>

namespace op {

/// Appends intervals to one new segment. None of it counts until a manifest lists entry().
/// After an exception the writer must be discarded.
class segment_writer {
public:
    segment_writer(const folder& segments, u64 id, const segment_header& header,
                   segment_layout layout = segment_layout::file_per_image);

    /// The events of the interval's contexts are numbers in the header's list.
    void append(const interval& next, const interval_ids& ids);
    /// Puts everything appended so far on stable storage.
    void sync();
    const segment_entry& entry() const { return encoder_.entry(); }

private:
    const folder& folder_of_file(const std::string& path);
    void write_pieces();

    folder segment_;
    std::optional<folder> images_; ///< from the first file in it
    segment_encoder encoder_;
    std::map<std::string, u64> lengths_; ///< by path
    std::set<std::string> unsynced_;     ///< the files that have grown since the last sync
    bool has_new_files_ = false;
};

} // namespace op

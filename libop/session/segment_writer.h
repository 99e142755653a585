#pragma once

#include "libop/session/block.h"
#include "libop/session/records.h"
#include "libutil++/os/folder.h"

#include <set>

namespace op {

/// Appends intervals to one new segment. None of it counts until a manifest lists entry().
/// After an exception the writer must be discarded.
class segment_writer {
public:
    segment_writer(const folder& segments, u64 id, const segment_header& header);

    /// The set's events must be the header's, in order.
    void append(const interval& next);
    /// Puts everything appended so far on stable storage.
    void sync();
    const segment_entry& entry() const { return entry_; }

private:
    struct image_file {
        u32 number = 0;
        u64 description = 0; ///< a hash of the one last written
        u64 length = 0;
        std::set<u64> named; ///< starts of the symbols already written
    };
    u32 append_image(const image_samples& one, const sample_set& owner, interval_record& record);
    void extend(const folder& place, const std::string& name, u64& length, std::string_view bytes);

    folder segment_;
    folder images_;
    segment_entry entry_;
    u64 stacks_length_ = 0;
    std::map<u64, image_file> files_;                 ///< by image key
    std::set<std::pair<bool, std::string>> unsynced_; ///< whether it is among the images, and its name
    bool new_names_ = false;
};

/// "7-89abcdef01234567": the file's number and its image's content key.
std::string image_file_name(u32 number, u64 content_key);

} // namespace op

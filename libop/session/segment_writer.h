#pragma once

#include "libop/model/sample_set.h"
#include "libop/session/records.h"
#include "libutil++/os/folder.h"

#include <set>

namespace op {

/// Appends intervals to one new segment. None of it counts until a manifest lists entry().
/// After an exception the writer must be discarded.
class segment_writer {
public:
    segment_writer(const folder& segments, u64 id, const segment_header& header);

    /// The events of the interval's contexts are numbers in the header's list.
    void append(const interval& next, const interval_ids& ids);
    /// Puts everything appended so far on stable storage.
    void sync();
    const segment_entry& entry() const { return entry_; }

private:
    struct image_file {
        u32 number = 0;
        u64 description_hash = 0; ///< of the one last written
        u64 length = 0, private_length = 0;
        std::map<u64, int> written_symbols; ///< by its start, the detail_of() each
    };
    /// A folder of the segment, and the files in it that have grown since the last sync.
    struct written_folder {
        folder place;
        std::set<std::string> unsynced;
    };
    u32 append_image(const image_samples& sampled, const sample_set& owner, interval_record& record);
    void append_private_symbols(const image& described, const std::string& symbols_block, image_file& file,
                                interval_record& record);
    std::string block_of(block_type type, std::string_view payload) const;
    void extend(written_folder& in, const std::string& name, u64& length, std::string_view bytes);

    written_folder segment_;
    written_folder images_;
    std::vector<event> events_;
    segment_entry entry_;
    u64 stacks_length_ = 0;
    std::map<u64, image_file> files_; ///< by image key
    bool has_new_files_ = false;
};

/// "7-89abcdef01234567": the file's number and its image's content key.
std::string image_file_name(u32 number, u64 content_key);

} // namespace op

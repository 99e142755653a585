#pragma once

#include "libop/model/sample_set.h"
#include "libop/session/records.h"

namespace op {

enum class segment_layout : u8 {
    file_per_image,
    /// The blocks of images and stacks lie inside `intervals`, so that a commit is one write to one file.
    /// Only private names keep files of their own.
    packed,
    /// The same without compression, for a container that compresses the whole.
    packed_raw,
};

/// Turns intervals into the bytes of one new segment's files. It touches no disk. After an exception it must
/// be discarded.
class segment_encoder {
public:
    segment_encoder(u64 id, const segment_header& header, segment_layout layout);

    /// The events of the interval's contexts are numbers in the header's list.
    void append(const interval& next, const interval_ids& ids);
    /// What is to be appended to the segment's files since the last call, as one piece for each.
    std::vector<file_piece> take_pieces() { return std::exchange(pieces_, {}); }
    /// The manifest's line, once all pieces are written.
    const segment_entry& entry() const { return entry_; }

private:
    struct image_file {
        u32 number = 0;
        u64 description_hash = 0; ///< of the one last written
        u64 length = 0, private_length = 0;
        std::map<u64, int> written_symbols; ///< by its start, the detail_of() each
    };
    u32 append_image(const image_samples& sampled, const sample_set& owner, interval_record& record);
    void append_private_symbols(const image& described, const std::string& symbols_block, image_file& file,
                                interval_record& record);
    std::string block_of(block_type type, std::string_view payload) const;
    std::string sample_block_of(block_type type, std::string_view payload) const;
    void extend(std::string path, u64& length, std::string bytes);
    void extend_or_pack(std::string path, u64& length, std::string bytes, interval_record& record);

    segment_layout layout_;
    std::vector<event> events_;
    segment_entry entry_;
    u64 stacks_length_ = 0;
    std::map<u64, image_file> files_; ///< by image key
    std::vector<file_piece> pieces_;
    std::vector<file_piece> packed_pieces_; ///< of the interval that is being appended
};

/// "7-89abcdef01234567": the file's number and its image's content key.
std::string image_file_name(u32 number, u64 content_key);

} // namespace op

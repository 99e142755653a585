#include "libop/session/segment_writer.h"

#include <fcntl.h>
#include <unistd.h>

namespace op {

segment_writer::segment_writer(const folder& segments, u64 id, const segment_header& header,
                               segment_layout layout)
    : segment_(segments.make(std::to_string(id))), encoder_(id, header, layout)
{
    write_pieces();
    segments.sync();
}

const folder& segment_writer::folder_of_file(const std::string& path)
{
    if (!path.starts_with("images/"))
        return segment_;
    if (!images_)
        images_ = segment_.make("images");
    return *images_;
}

void segment_writer::write_pieces()
{
    for (const file_piece& piece : encoder_.take_pieces()) {
        const folder& holder = folder_of_file(piece.path);
        const std::string name(base_name(piece.path));
        u64& length = lengths_[piece.path];
        const bool is_new = length == 0;
        const mode_t allowed = allowed_mode_of(name);
        const unique_fd file =
            is_new ? holder.create_file(name, allowed) : holder.update_file(name, 0, allowed);
        lseek(file.get(), static_cast<off_t>(length), SEEK_SET);
        write_all(file.get(), piece.bytes, holder.path_of(name));
        // With every file's data already under way, the first fdatasync() commits the journal for all of
        // them.
        sync_file_range(file.get(), static_cast<off_t>(length), 0, SYNC_FILE_RANGE_WRITE);
        length += piece.bytes.size();
        unsynced_.insert(piece.path);
        has_new_files_ = has_new_files_ || is_new;
    }
}

void segment_writer::append(const interval& next, const interval_ids& ids)
{
    encoder_.append(next, ids);
    write_pieces();
}

void segment_writer::sync()
{
    for (const std::string& path : unsynced_) {
        const unique_fd file = open_regular_at(folder_of_file(path).fd(), std::string(base_name(path)));
        if (!file || fdatasync(file.get()) != 0)
            fail_errno("cannot write", segment_.path_of(path));
    }
    unsynced_.clear();
    if (has_new_files_ && images_)
        images_->sync();
    if (has_new_files_)
        segment_.sync();
    has_new_files_ = false;
}

} // namespace op

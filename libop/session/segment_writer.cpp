#include "libop/session/segment_writer.h"

#include "libop/session/count_codec.h"

#include <fcntl.h>
#include <unistd.h>

namespace op {

std::string image_file_name(u32 number, u64 content_key)
{
    return strf("{}-{:016x}", number, content_key);
}

segment_writer::segment_writer(const folder& segments, u64 id, const segment_header& header)
    : segment_(segments.make(std::to_string(id))), images_(segment_.make("images"))
{
    entry_.id = id;
    entry_.footprint = 2 * in_whole_blocks(1); // the two folders
    entry_.signature = hash_bytes(encode(segment_header{header.info}));
    extend(segment_, "intervals", entry_.length, encode_block(block_type::segment, 0, encode(header)));
    segments.sync();
}

void segment_writer::extend(const folder& place, const std::string& name, u64& length, std::string_view bytes)
{
    const unique_fd file = length == 0 ? place.create_file(name) : place.update_file(name);
    lseek(file.get(), static_cast<off_t>(length), SEEK_SET);
    write_all(file.get(), bytes, place.path_of(name));
    // With every file's data already under way, the first sync commits the journal for all of them.
    sync_file_range(file.get(), static_cast<off_t>(length), 0, SYNC_FILE_RANGE_WRITE);
    unsynced_.emplace(&place == &images_, name);
    new_names_ = new_names_ || length == 0;
    entry_.footprint += in_whole_blocks(length + bytes.size()) - in_whole_blocks(length);
    length += bytes.size();
}

u32 segment_writer::append_image(const image_samples& one, const sample_set& owner, interval_record& record)
{
    image_file& file =
        files_.try_emplace(one.image.key(), image_file{static_cast<u32>(files_.size())}).first->second;
    std::string bytes;
    const std::string description = encode(one.image);
    if (const u64 hash = hash_bytes(description); std::exchange(file.description, hash) != hash)
        bytes += encode_block(block_type::image, entry_.intervals, description);
    std::vector<const saved_symbol*> fresh;
    for (const auto& [start, saved] : one.symbols)
        if (file.named.insert(start).second)
            fresh.push_back(&saved);
    if (!fresh.empty())
        bytes += encode_block(block_type::symbols, entry_.intervals, encode(fresh));
    if (!one.counts.empty())
        bytes += encode_block(block_type::counts, entry_.intervals, encode_counts(one.counts, owner));
    if (!bytes.empty()) {
        const std::string name = image_file_name(file.number, one.image.content_key());
        extend(images_, name, file.length, bytes);
        record.lengths.emplace_back("images/" + name, file.length);
    }
    return file.number;
}

void segment_writer::append(const interval& next)
{
    interval_record record{next.span, next.samples.total(), next.samples.trouble};
    std::vector<u32> file_numbers;
    for (const image_samples& one : next.samples.images)
        file_numbers.push_back(append_image(one, next.samples, record));
    if (!next.samples.stack_counts.empty()) {
        extend(segment_, "stacks", stacks_length_,
               encode_block(block_type::stacks, entry_.intervals, encode_stacks(next.samples, file_numbers)));
        record.lengths.emplace_back("stacks", stacks_length_);
    }
    extend(segment_, "intervals", entry_.length,
           encode_block(block_type::interval, entry_.intervals, encode(record)));
    ++entry_.intervals;
    entry_.samples += record.samples;
    entry_.span.widen(next.span);
}

void segment_writer::sync()
{
    for (const auto& [is_image, name] : unsynced_) {
        const folder* place = is_image ? &images_ : &segment_;
        const unique_fd file = open_regular_at(place->fd(), name);
        if (!file || fdatasync(file.get()) != 0)
            fail_errno("cannot write", place->path_of(name));
    }
    unsynced_.clear();
    if (std::exchange(new_names_, false)) {
        images_.sync();
        segment_.sync();
    }
}

} // namespace op

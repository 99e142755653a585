#include "libop/session/segment_writer.h"

#include "libop/model/symbol_detail.h"
#include "libop/session/count_codec.h"

#include <fcntl.h>
#include <unistd.h>

namespace op {

std::string image_file_name(u32 number, u64 content_key)
{
    return strf("{}-{:016x}", number, content_key);
}

segment_writer::segment_writer(const folder& segments, u64 id, const segment_header& header)
    : segment_{segments.make(std::to_string(id))}, images_{segment_.place.make("images")},
      events_(header.info.events)
{
    entry_.id = id;
    entry_.footprint = 2 * in_whole_blocks(1); // the two folders
    entry_.signature = signature_of(header.info);
    extend(segment_, "intervals", entry_.length, block_of(block_type::segment, encode(header)));
    segments.sync();
}

/// For the interval that is being appended.
std::string segment_writer::block_of(block_type type, std::string_view payload) const
{
    return encode_block(type, entry_.intervals, payload);
}

/// Writes at `length`, and adds to that.
void segment_writer::extend(written_folder& in, const std::string& name, u64& length, std::string_view bytes)
{
    const bool is_new = length == 0;
    const mode_t allowed = name.ends_with(private_file_suffix) ? 0600 : 0777;
    const unique_fd file =
        is_new ? in.place.create_file(name, allowed) : in.place.update_file(name, 0, allowed);
    lseek(file.get(), static_cast<off_t>(length), SEEK_SET);
    write_all(file.get(), bytes, in.place.path_of(name));
    // With every file's data already under way, the first fdatasync() commits the journal for all of them.
    sync_file_range(file.get(), static_cast<off_t>(length), 0, SYNC_FILE_RANGE_WRITE);
    in.unsynced.insert(name);
    if (is_new)
        has_new_files_ = true;
    entry_.footprint += in_whole_blocks(length + bytes.size()) - in_whole_blocks(length);
    length += bytes.size();
}

/// They get a file of their own, so that others can still read the image's counts.
void segment_writer::append_private_symbols(const image& described, const std::string& symbols_block,
                                            image_file& file, interval_record& record)
{
    const std::string name = image_file_name(file.number, described.content_key()) + private_file_suffix;
    const std::string head = file.private_length == 0 ? block_of(block_type::image, encode(described)) : "";
    extend(images_, name, file.private_length, head + symbols_block);
    record.grown_files.push_back({"images/" + name, file.private_length});
}

/// Writes what the image's file does not hold yet. Returns the file's number.
u32 segment_writer::append_image(const image_samples& sampled, const sample_set& owner,
                                 interval_record& record)
{
    const auto next_number = static_cast<u32>(files_.size());
    image_file& file = files_.try_emplace(sampled.image.key(), image_file{next_number}).first->second;
    std::string blocks;

    const std::string description = encode(sampled.image);
    const u64 description_hash = hash_bytes(description);
    if (description_hash != file.description_hash)
        blocks += block_of(block_type::image, description);
    file.description_hash = description_hash;

    std::vector<const saved_symbol*> new_symbols;
    for (const auto& [start, saved] : sampled.symbols) {
        const auto [written, is_new] = file.written_symbols.try_emplace(start, 0);
        if (is_new || detail_of(saved) > written->second) {
            written->second = detail_of(saved);
            new_symbols.push_back(&saved);
        }
    }
    if (!new_symbols.empty()) {
        const std::string symbols_block = block_of(block_type::symbols, encode(new_symbols));
        if (sampled.image.is_private)
            append_private_symbols(sampled.image, symbols_block, file, record);
        else
            blocks += symbols_block;
    }

    if (!sampled.counts.empty())
        blocks += block_of(block_type::counts, encode_counts(sampled.counts, owner, events_));
    if (!blocks.empty()) {
        const std::string name = image_file_name(file.number, sampled.image.content_key());
        extend(images_, name, file.length, blocks);
        record.grown_files.push_back({"images/" + name, file.length});
    }
    return file.number;
}

void segment_writer::append(const interval& next, const interval_ids& ids)
{
    const sample_set& samples = next.samples;
    interval_record record{next.span, samples.total(), samples.trouble, {}, ids, next.slice_borders};
    std::vector<u32> file_numbers;
    for (const image_samples& sampled : samples.images)
        file_numbers.push_back(append_image(sampled, samples, record));
    if (!samples.stack_counts.empty()) {
        extend(segment_, "stacks", stacks_length_,
               block_of(block_type::stacks, encode_stacks(samples, file_numbers, events_)));
        record.grown_files.push_back({"stacks", stacks_length_});
    }

    std::vector<const label_set*> label_sets;
    for (const context& one : samples.contexts)
        label_sets.push_back(&one.labels);
    const std::string labels = label_sets.empty() ? "" : block_of(block_type::labels, encode(label_sets));
    extend(segment_, "intervals", entry_.length, labels + block_of(block_type::interval, encode(record)));
    ++entry_.intervals;
    entry_.samples += record.samples;
    entry_.span.widen(next.span);
}

void segment_writer::sync()
{
    for (written_folder* written : {&segment_, &images_}) {
        for (const std::string& name : written->unsynced) {
            const unique_fd file = open_regular_at(written->place.fd(), name);
            if (!file || fdatasync(file.get()) != 0)
                fail_errno("cannot write", written->place.path_of(name));
        }
        written->unsynced.clear();
    }
    if (has_new_files_) {
        images_.place.sync();
        segment_.place.sync();
    }
    has_new_files_ = false;
}

} // namespace op

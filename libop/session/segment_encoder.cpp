#include "libop/session/segment_encoder.h"

#include "libop/model/symbol_detail.h"
#include "libop/session/count_codec.h"
#include "libutil++/os/folder.h"

namespace op {

std::string image_file_name(u32 number, u64 content_key)
{
    return strf("{}-{:016x}", number, content_key);
}

segment_encoder::segment_encoder(u64 id, const segment_header& header, segment_layout layout)
    : layout_(layout), events_(header.info.events)
{
    entry_.id = id;
    entry_.footprint = 2 * in_whole_blocks(1); // its folder and `images`
    entry_.signature = signature_of(header.info);
    extend("intervals", entry_.length, block_of(block_type::segment, encode(header)));
}

/// For the interval that is being appended.
std::string segment_encoder::block_of(block_type type, std::string_view payload) const
{
    return encode_block(type, entry_.intervals, payload, layout_ != segment_layout::packed_raw);
}

/// The same for a block of an image or of stacks. Packed ones are compressed later, all together.
std::string segment_encoder::sample_block_of(block_type type, std::string_view payload) const
{
    return encode_block(type, entry_.intervals, payload, layout_ == segment_layout::file_per_image);
}

/// `length` is the file's, and grows.
void segment_encoder::extend(std::string path, u64& length, std::string bytes)
{
    entry_.footprint += in_whole_blocks(length + bytes.size()) - in_whole_blocks(length);
    length += bytes.size();
    const auto known = std::ranges::find(pieces_, path, &file_piece::path);
    if (known == pieces_.end())
        pieces_.push_back({std::move(path), std::move(bytes)});
    else
        known->bytes += bytes;
}

void segment_encoder::extend_or_pack(std::string path, u64& length, std::string bytes,
                                     interval_record& record)
{
    if (layout_ != segment_layout::file_per_image)
        return packed_pieces_.push_back({std::move(path), std::move(bytes)});
    extend(path, length, std::move(bytes));
    record.grown_files.push_back({std::move(path), length});
}

/// They get a file of their own, so that others can still read the image's counts.
void segment_encoder::append_private_symbols(const image& described, const std::string& symbols_block,
                                             image_file& file, interval_record& record)
{
    const std::string path =
        "images/" + image_file_name(file.number, described.content_key()) + private_file_suffix;
    const std::string head = file.private_length == 0 ? block_of(block_type::image, encode(described)) : "";
    extend(path, file.private_length, head + symbols_block);
    record.grown_files.push_back({path, file.private_length});
}

/// Writes what the image's file does not hold yet. Returns the file's number.
u32 segment_encoder::append_image(const image_samples& sampled, const sample_set& owner,
                                  interval_record& record)
{
    const auto next_number = static_cast<u32>(files_.size());
    image_file& file = files_.try_emplace(sampled.image.key(), image_file{next_number}).first->second;
    std::string blocks;

    const std::string description = encode(sampled.image);
    const u64 description_hash = hash_bytes(description);
    if (description_hash != file.description_hash)
        blocks += sample_block_of(block_type::image, description);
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
        const std::string symbols_block = sample_block_of(block_type::symbols, encode(new_symbols));
        if (sampled.image.is_private)
            append_private_symbols(sampled.image, symbols_block, file, record);
        else
            blocks += symbols_block;
    }

    if (!sampled.counts.empty())
        blocks += sample_block_of(block_type::counts, encode_counts(sampled.counts, owner, events_));
    if (!blocks.empty())
        extend_or_pack("images/" + image_file_name(file.number, sampled.image.content_key()), file.length,
                       std::move(blocks), record);
    return file.number;
}

void segment_encoder::append(const interval& next, const interval_ids& ids)
{
    const sample_set& samples = next.samples;
    interval_record record{next.span, samples.total(), samples.trouble, {}, ids, next.slice_borders};
    std::vector<u32> file_numbers;
    for (const image_samples& sampled : samples.images)
        file_numbers.push_back(append_image(sampled, samples, record));
    if (!samples.stack_counts.empty())
        extend_or_pack("stacks", stacks_length_,
                       sample_block_of(block_type::stacks, encode_stacks(samples, file_numbers, events_)),
                       record);

    std::vector<const label_set*> label_sets;
    for (const context& one : samples.contexts)
        label_sets.push_back(&one.labels);
    const std::string labels = label_sets.empty() ? "" : block_of(block_type::labels, encode(label_sets));
    const std::string packed =
        packed_pieces_.empty() ? "" : block_of(block_type::files, encode(std::exchange(packed_pieces_, {})));
    extend("intervals", entry_.length, packed + labels + block_of(block_type::interval, encode(record)));
    ++entry_.intervals;
    entry_.samples += record.samples;
    entry_.span.widen(next.span);
}

} // namespace op

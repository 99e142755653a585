#include "libop/session/block.h"

#include "libutil++/base/hash.h"
#include "libutil++/base/zstd.h"

#include <optional>

namespace op {
namespace {

constexpr size_t block_fields_size = 20; ///< the header without its checksum
constexpr size_t block_header_size = block_fields_size + 8;
constexpr size_t shortest_compressed_payload = 128;

/// The block at the start of `bytes`, if its checksum is right. What it hashes is taken from `hash_budget`.
std::optional<block> intact_block(std::string_view bytes, u64& hash_budget)
{
    if (bytes.size() < block_header_size || !bytes.starts_with(block_magic))
        return std::nullopt;
    byte_reader in(bytes.substr(block_magic.size()));
    const auto type = static_cast<block_type>(in.get<u8>());
    const u32 format = in.get<u8>() + 1U;
    const u16 compression = in.get<u16>();
    const u32 interval = in.get<u32>();
    const u32 stored_size = in.get<u32>();
    const u32 size = in.get<u32>();
    const u64 checksum = in.get<u64>();

    const bool is_plausible = stored_size <= in.left() && size <= largest_block && compression <= 1;
    if (!is_plausible || stored_size > hash_budget)
        return std::nullopt;
    hash_budget -= stored_size;
    const std::string_view stored = in.take(stored_size);
    if (hash_bytes(stored, hash_bytes(bytes.substr(0, block_fields_size))) != checksum)
        return std::nullopt;
    return block{type, format, interval, compression == 1, size, stored};
}

} // namespace

std::string block::payload() const
{
    if (format > session_format_version)
        fail("it has a block of format version {}; use a newer opsuite", format);
    return compressed ? zstd_expand(stored, size) : std::string(stored);
}

std::string encode_block(block_type type, u32 interval, std::string_view payload, bool may_compress)
{
    if (payload.size() > largest_block)
        fail("an interval is larger than the limit of {} MB; lower --flush-interval", largest_block >> 20);
    const bool is_worth_trying = may_compress && payload.size() >= shortest_compressed_payload;
    const std::string frame = is_worth_trying ? zstd_compress(payload) : "";
    const bool compressed = !frame.empty() && frame.size() < payload.size();
    const std::string_view stored = compressed ? frame : payload;
    // Every release must find the manifest, to learn from it that it cannot read the session.
    const u32 format = type == block_type::manifest ? 1 : session_format_version;

    byte_writer out;
    out.raw(block_magic).put(type).put(static_cast<u8>(format - 1)).put<u16>(compressed).put(interval);
    out.put(static_cast<u32>(stored.size())).put(static_cast<u32>(payload.size()));
    out.put(hash_bytes(stored, hash_bytes(out.data))).raw(stored);
    return std::move(out.data);
}

block_list split_blocks(std::string_view file)
{
    block_list list;
    // Without a bound, a file full of false headers would take quadratic time.
    u64 hash_budget = u64{file.size()} * 16;
    while (!file.empty()) {
        size_t step = 0;
        if (const std::optional<block> found = intact_block(file, hash_budget)) {
            list.blocks.push_back(*found);
            step = block_header_size + found->stored.size();
        } else {
            step = std::min(file.size(), file.find(block_magic, 1));
            list.bad_bytes += step;
        }
        file.remove_prefix(step);
    }
    return list;
}

} // namespace op

#include "libop/session/block.h"

#include "libutil++/base/hash.h"
#include "libutil++/base/zstd.h"

#include <optional>

namespace op {
namespace {

constexpr std::string_view block_magic = "OPSB";
constexpr size_t block_fields_size = 20;
constexpr size_t block_header_size = block_fields_size + 8;

std::optional<block> intact_block(std::string_view bytes, u64& budget)
{
    if (bytes.size() < block_header_size || !bytes.starts_with(block_magic))
        return std::nullopt;
    byte_reader in(bytes.substr(block_magic.size()));
    const auto type = static_cast<block_type>(in.get<u16>());
    const u16 compression = in.get<u16>();
    const u32 interval = in.get<u32>();
    const u32 stored_size = in.get<u32>();
    const u32 size = in.get<u32>();
    const u64 checksum = in.get<u64>();
    if (stored_size > in.left() || stored_size > budget || size > largest_block || compression > 1)
        return std::nullopt;
    budget -= stored_size;
    const std::string_view stored = in.take(stored_size);
    if (hash_bytes(stored, hash_bytes(bytes.substr(0, block_fields_size))) != checksum)
        return std::nullopt;
    return block{type, interval, compression == 1, size, stored};
}

} // namespace

std::string block::payload() const
{
    return compressed ? zstd_expand(stored, size) : std::string(stored);
}

std::string encode_block(block_type type, u32 interval, std::string_view payload)
{
    if (payload.size() > largest_block)
        fail("an interval is larger than the limit of {} MB; lower --flush-interval", largest_block >> 20);
    const std::string frame = payload.size() >= 128 ? zstd_compress(payload) : std::string();
    const bool compressed = !frame.empty() && frame.size() < payload.size();
    const std::string_view stored = compressed ? frame : payload;
    byte_writer out;
    out.raw(block_magic).put(type).put<u16>(compressed).put(interval);
    out.put(static_cast<u32>(stored.size())).put(static_cast<u32>(payload.size()));
    out.put(hash_bytes(stored, hash_bytes(out.data))).raw(stored);
    return std::move(out.data);
}

block_list split_blocks(std::string_view file)
{
    block_list list;
    u64 budget =
        u64{file.size()} * 16; // of bytes to hash, or a file of false headers would take quadratic time
    while (!file.empty()) {
        size_t step = 0;
        if (const auto found = intact_block(file, budget)) {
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

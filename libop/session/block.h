#pragma once

#include "libutil++/base/bytes.h"

#include <vector>

/// Every session file is a row of checksummed, typed blocks: see doc/session-format.md.
namespace op {

/// Starts every block.
inline constexpr std::string_view block_magic = "OPSB";

/// The format that is written. All earlier ones are read.
constexpr u32 session_format_version = 2;

enum class block_type : u8 {
    manifest = 1,
    segment = 2,
    interval = 3,
    image = 4,
    symbols = 5,
    counts = 6,
    stacks = 7,
    labels = 8,
    files = 9, ///< what an interval adds to the files of a packed segment
};

constexpr size_t largest_block = 256 << 20;
constexpr size_t largest_session_file = 1024 << 20;

struct block {
    block_type type;
    u32 format;   ///< of its payload; a manifest's payload states its own
    u32 interval; ///< its number within the segment
    bool compressed;
    u32 size; ///< of the payload
    std::string_view stored;

    std::string payload() const;
};

std::string encode_block(block_type type, u32 interval, std::string_view payload, bool may_compress = true);

struct block_list {
    std::vector<block> blocks; ///< those that are intact; they point into the file's bytes
    size_t bad_bytes = 0;
};

/// After damage, carries on at the next intact block.
block_list split_blocks(std::string_view file);

} // namespace op

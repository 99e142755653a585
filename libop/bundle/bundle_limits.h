#pragma once

#include "libutil++/base/text.h"
#include "libutil++/os/folder.h"

/// A bundle is an archive in one file: the tree that oparchive makes, as a tar file in one zstd frame.
namespace op {

inline bool is_bundle_name(std::string_view path)
{
    return lower(path).ends_with(".opz");
}

/// What a bundle of this size may expand to.
constexpr u64 most_unpacked_bytes(u64 packed_bytes)
{
    constexpr u64 always_allowed = 64 << 20, highest_ratio = 100, never_more = u64{16} << 30;
    return std::clamp(packed_bytes * highest_ratio, always_allowed, never_more);
}

/// What a member counts for against that limit: its blocks, and one for each name in its path.
inline u64 unpacked_bytes_of(std::string_view path, u64 size)
{
    return in_whole_blocks(size) + (1 + static_cast<u64>(std::ranges::count(path, '/'))) * in_whole_blocks(1);
}

} // namespace op

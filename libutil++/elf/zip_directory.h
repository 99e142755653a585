#pragma once

#include "libutil++/os/byte_range.h"

#include <functional>
#include <optional>
#include <string_view>

/// The structure of a zip archive, as PKWARE's APPNOTE describes it, with its 64-bit extensions. These
/// functions throw if a record is cut short.
namespace op {

/// A member that is neither compressed nor encrypted.
struct stored_zip_entry {
    std::string_view name;
    u64 header; ///< the offset of its local header in the file
    u64 size;
};

struct zip_directory {
    byte_range entries;
    u64 archive_start; ///< what offsets count from; not 0 if the archive was appended to another file
};

/// Nothing if the file is no zip archive.
std::optional<zip_directory> find_zip_directory(int fd);
/// Reads at most 64 MB, a piece at a time.
void for_each_stored_entry(int fd, const zip_directory& directory,
                           const std::function<void(const stored_zip_entry&)>& visit);
/// The most bytes that can lie between the start of a local header and that of its member's data.
constexpr u64 largest_zip_local_header = 30 + 2 * u64{UINT16_MAX};
/// Where the data after this local header starts; nothing if there is no header.
std::optional<u64> start_of_zip_data(int fd, u64 header);

} // namespace op

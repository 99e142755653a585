#include "libutil++/elf/zip_directory.h"

#include "libutil++/base/bytes.h"
#include "libutil++/os/file.h"

namespace op {
namespace {

/// What a kind of record starts with, and its size without the fields that vary in length.
struct zip_record {
    std::string_view signature;
    size_t size;
};
constexpr zip_record zip_local_header{"PK\3\4", 30}, zip_entry{"PK\1\2", 46}, zip_end{"PK\5\6", 22};
constexpr zip_record zip64_end{"PK\6\6", 56}, zip64_locator{"PK\6\7", 20};

constexpr u64 largest_zip_directory = 64 << 20;
constexpr size_t largest_zip_entry = zip_entry.size + 3 * size_t{UINT16_MAX};

/// The record's bytes after its signature; nothing if it is not at this offset.
std::optional<std::string> read_zip_record(int fd, u64 offset, const zip_record& kind)
{
    const std::string bytes = read_at(fd, offset, kind.size);
    if (bytes.size() != kind.size || !bytes.starts_with(kind.signature))
        return std::nullopt;
    return bytes.substr(kind.signature.size());
}

/// The directory ends where the first of the end records starts.
std::optional<zip_directory> zip_directory_before(u64 end, u64 size, u64 stated_start)
{
    if (size > end || stated_start > end - size)
        return std::nullopt;
    return zip_directory{.entries = {end - size, size}, .archive_start = end - size - stated_start};
}

std::optional<zip_directory> zip64_directory_before(int fd, u64 end)
{
    const u64 start = end - zip64_locator.size - zip64_end.size;
    const std::optional<std::string> record =
        start < end ? read_zip_record(fd, start, zip64_end) : std::nullopt;
    if (!record)
        return std::nullopt;
    byte_reader in(*record);
    in.skip(36); // its own size, versions, and the numbers of disks and entries
    const u64 size = in.get<u64>();
    return zip_directory_before(start, size, in.get<u64>());
}

/// A value that does not fit its field is all ones there, and stands in the extra field with tag 1.
void widen_zip_fields(std::string_view extra_fields, std::initializer_list<u64*> values)
{
    constexpr u16 zip64_tag = 1;
    for (byte_reader in(extra_fields); in.left() >= 2 * sizeof(u16);) {
        const u16 tag = in.get<u16>();
        const u16 size = in.get<u16>();
        byte_reader field = in.part(std::min<u64>(size, in.left()));
        for (u64* value : values)
            if (tag == zip64_tag && *value == UINT32_MAX)
                *value = field.get<u64>();
    }
}

/// Nothing for an entry that is compressed or encrypted.
std::optional<stored_zip_entry> take_zip_entry(byte_reader& in, u64 archive_start)
{
    constexpr u16 encrypted_flag = 1, stored_method = 0;
    in.skip(zip_entry.signature.size() + 4); // and two versions
    const u16 flags = in.get<u16>();
    const u16 method = in.get<u16>();
    in.skip(8); // the time and the checksum
    u64 stored_size = in.get<u32>();
    u64 size = in.get<u32>();
    const u16 name_size = in.get<u16>();
    const u16 extra_size = in.get<u16>();
    const u16 comment_size = in.get<u16>();
    in.skip(8); // the disk and the attributes
    u64 header = in.get<u32>();
    const std::string_view name = in.take(name_size);
    widen_zip_fields(in.take(extra_size), {&size, &stored_size, &header});
    in.skip(comment_size);
    if (method != stored_method || (flags & encrypted_flag) != 0 || size != stored_size)
        return std::nullopt;
    return stored_zip_entry{name, archive_start + header, size};
}

} // namespace

std::optional<zip_directory> find_zip_directory(int fd)
{
    // Only a comment may follow the end record.
    const u64 file_size = size_of(fd);
    const auto tail_size = static_cast<size_t>(std::min<u64>(file_size, zip_end.size + UINT16_MAX));
    const std::string tail = read_at(fd, file_size - tail_size, tail_size);
    if (tail.size() < zip_end.size)
        return std::nullopt;
    const size_t position = tail.rfind(zip_end.signature, tail.size() - zip_end.size);
    if (position == std::string::npos)
        return std::nullopt;
    const u64 end = file_size - tail_size + position;
    if (std::optional<zip_directory> large = zip64_directory_before(fd, end))
        return large;

    byte_reader in(std::string_view(tail).substr(position + zip_end.signature.size()));
    in.skip(8); // the numbers of disks and entries
    const u64 size = in.get<u32>();
    return zip_directory_before(end, size, in.get<u32>());
}

void for_each_stored_entry(int fd, const zip_directory& directory,
                           const std::function<void(const stored_zip_entry&)>& visit)
{
    constexpr size_t piece_size = 2 * largest_zip_entry;
    for (u64 done = 0; done < std::min(directory.entries.size, largest_zip_directory);) {
        const std::string piece = read_at(fd, directory.entries, done, piece_size);
        const size_t left_for_next_piece = piece.size() == piece_size ? largest_zip_entry : 0;
        byte_reader in(piece);
        do {
            if (!in.rest().starts_with(zip_entry.signature))
                return;
            if (const std::optional<stored_zip_entry> entry = take_zip_entry(in, directory.archive_start))
                visit(*entry);
        } while (in.left() > left_for_next_piece);
        done += piece.size() - in.left();
    }
}

std::optional<u64> start_of_zip_data(int fd, u64 header)
{
    const std::optional<std::string> record = read_zip_record(fd, header, zip_local_header);
    if (!record)
        return std::nullopt;
    byte_reader in(*record);
    in.skip(22); // what the directory has too
    const u64 name_size = in.get<u16>();
    return header + zip_local_header.size + name_size + in.get<u16>();
}

} // namespace op

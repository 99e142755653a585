#include "libutil++/elf/zip_archive.h"

#include "libutil++/base/error.h"
#include "libutil++/elf/zip_directory.h"

#include <elf.h>
#include <unistd.h>

namespace op {
namespace {

constexpr std::string_view zip_member_mark = "!/";
constexpr size_t most_zip_members_examined = 4096;
constexpr size_t most_zip_members_found = 64;

/// The name becomes part of a path, and must not lead out of a folder.
bool is_harmless_member_name(std::string_view name)
{
    constexpr size_t longest_name = 1024;
    const std::string path = strf("/{}/", name);
    const auto holds = [&](std::string_view text) { return path.find(text) != std::string::npos; };
    return name.size() <= longest_name && !holds("//") && !holds("/../") && !holds({"\0", 1});
}

/// Those of the wanted entries that are ELF files, and overlap `part`.
std::vector<zip_member> find_elf_members(int fd, byte_range part,
                                         const std::function<bool(const stored_zip_entry&)>& is_wanted)
{
    std::vector<zip_member> members;
    size_t examined = 0;
    try {
        const std::optional<zip_directory> directory = find_zip_directory(fd);
        if (!directory)
            return {};
        const u64 data_end = directory->entries.start;
        for_each_stored_entry(fd, *directory, [&](const stored_zip_entry& entry) {
            const bool has_room =
                examined < most_zip_members_examined && members.size() < most_zip_members_found;
            if (!has_room || entry.size < SELFMAG || !is_wanted(entry) ||
                !is_harmless_member_name(entry.name))
                return;
            ++examined;
            const std::optional<u64> start = start_of_zip_data(fd, entry.header);
            if (!start || *start > data_end || entry.size > data_end - *start)
                return;
            const bool overlaps = part.start - *start < entry.size || *start - part.start < part.size;
            if (overlaps && read_at(fd, {*start, entry.size}, 0, SELFMAG) == ELFMAG)
                members.push_back({std::string(entry.name), {*start, entry.size}});
        });
    } catch (const error&) { // the members before the damage are still good
    }
    std::ranges::sort(members, {}, &zip_member::bytes);
    return members;
}

unique_fd copy_of_zip_member(int archive, byte_range member)
{
    constexpr size_t piece_size = 1 << 20;
    unique_fd copy = temporary_file("");
    for (u64 done = 0; done < member.size; done += piece_size)
        write_all(copy.get(), read_at(archive, member, done, piece_size), "a temporary file");
    lseek(copy.get(), 0, SEEK_SET); // libbfd counts on that
    return copy;
}

} // namespace

bool is_zip_archive(int fd)
{
    return find_zip_directory(fd).has_value();
}

std::vector<zip_member> elf_members_within(int fd, byte_range part)
{
    // The directory gives only the place of a member's header, whose length is known once it is read.
    return find_elf_members(fd, part, [&](const stored_zip_entry& entry) {
        if (entry.header >= part.start)
            return entry.header - part.start < part.size;
        return part.start - entry.header < entry.size + largest_zip_local_header;
    });
}

std::string path_of_member(std::string_view archive, std::string_view member)
{
    return strf("{}{}{}", archive, zip_member_mark, member);
}

std::string archive_of_path(const std::string& path)
{
    // A folder's name may end in "!" too.
    size_t mark = path.find(zip_member_mark);
    while (mark != std::string::npos && is_folder(path.substr(0, mark + 1)))
        mark = path.find(zip_member_mark, mark + 1);
    return path.substr(0, mark);
}

unique_fd open_file_or_member(const std::string& path)
{
    const std::string archive_path = archive_of_path(path);
    unique_fd file = open_regular(archive_path);
    if (!file || archive_path == path)
        return file;
    const std::string name = path.substr(archive_path.size() + zip_member_mark.size());
    const std::vector<zip_member> members =
        find_elf_members(file.get(), {}, [&](const stored_zip_entry& entry) { return entry.name == name; });
    if (members.empty()) {
        errno = ENOENT;
        return {};
    }
    return copy_of_zip_member(file.get(), members.front().bytes);
}

} // namespace op

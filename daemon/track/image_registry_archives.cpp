// How an image_registry finds the libraries that a process has mapped from inside a zip archive.
#include "daemon/track/image_registry.h"

#include <cctype>

namespace op {
namespace {

/// For each archive. A program that maps ever other parts of one must not make the collector grow.
constexpr size_t most_remembered_archive_parts = 256;

/// "libc.so" or "libc.so.6". Such files are not worth a look, which leaves few that are.
bool is_named_like_shared_object(std::string_view path)
{
    const bool ends_in_number = !path.empty() && std::isdigit(static_cast<unsigned char>(path.back())) != 0;
    return path.ends_with(".so") ||
           (ends_in_number && base_name(path).find(".so.") != std::string_view::npos);
}

} // namespace

/// Null if the file cannot be read now.
const std::vector<zip_member>* image_registry::members_within(const live_image& archive, known_archive& known,
                                                              const mapping_record& mapped)
{
    const byte_range part{mapped.offset.value, mapped.end - mapped.start};
    if (const auto found = known.members_by_part.find(part); found != known.members_by_part.end())
        return &found->second;
    if (archive.file->awaits_opening() || (archive.file->was_ever_opened() && !archive.file->opened()))
        open_file(archive, mapped, std::nullopt);
    const shared_file file = archive.file->opened();
    if (!file)
        return nullptr;
    auto members =
        try_file_call(file->device(), [file, part] { return elf_members_within(file->fd(), part); });
    if (!members)
        return nullptr;
    if (known.members_by_part.size() >= most_remembered_archive_parts)
        known.members_by_part.clear();
    return &(known.members_by_part[part] = std::move(*members));
}

image_pointer image_registry::member_image(const live_image& archive, known_archive& known,
                                           const zip_member& member)
{
    if (const auto found = known.images.find(member.bytes); found != known.images.end())
        return found->second;
    if (known.images.size() >= most_remembered_archive_parts)
        known.images.clear();
    const image_file& whole = *archive.file;
    const std::string& path = archive.described.name;
    image_pointer added = std::make_shared<live_image>(
        image{.name = path_of_member(path, member.name)},
        std::make_unique<image_file>(whole.device(), whole.inode(), archive_member{path, member.bytes}));
    if (whole.opened()) // otherwise it is opened when it is sampled
        use_binary(*added, {.file = whole.opened(), .is_removable = whole.is_removable()});
    known.images.emplace(member.bytes, added);
    return added;
}

std::vector<image_registry::mapped_member> image_registry::members_mapped(const image_pointer& file,
                                                                          const mapping_record& mapped)
{
    if (file->described.kind != image_kind::file || is_named_like_shared_object(file->described.name))
        return {};
    known_archive& known = archives_[file];
    const std::vector<zip_member>* members = members_within(*file, known, mapped);
    if (!members)
        return {};

    std::vector<mapped_member> found;
    const u64 first = mapped.offset.value;
    const u64 end = first + (mapped.end - mapped.start);
    for (const zip_member& member : *members) {
        const byte_range& bytes = member.bytes;
        found.push_back({.image = member_image(*file, known, member),
                         .start = mapped.start + (std::max(bytes.start, first) - first),
                         .end = mapped.start + (std::min(bytes.start + bytes.size, end) - first),
                         .bias = mapped.start.value - first + bytes.start});
    }
    return found;
}

} // namespace op

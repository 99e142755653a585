#include "daemon/import/recorded_files.h"

#include "daemon/import/build_id_cache.h"
#include "daemon/track/mapped_file.h"
#include "daemon/track/running_binaries.h"
#include "libutil++/elf/build_id.h"
#include "libutil++/elf/zip_archive.h"

namespace op {
namespace {

/// perf reads the header's build-ids by path when it ends. If several files had that path during the
/// recording, the build-id holds only for the last of them.
bool is_path_ambiguous(const recording_survey& survey, const mapping_record& mapping)
{
    if (!mapping.build_id.empty())
        return false;
    const auto inodes = survey.mapped_files.find(without_deleted(mapping.name));
    return inodes != survey.mapped_files.end() && inodes->second.size() > 1;
}

} // namespace

std::string recorded_build_id(const perf_header& header, const mapping_record& mapping, std::string_view name)
{
    if (!mapping.build_id.empty())
        return std::string(mapping.build_id);
    const auto listed = header.build_ids.find(name);
    const bool lists_just_one = listed != header.build_ids.end() && listed->second.size() == 1;
    return lists_just_one ? *listed->second.begin() : "";
}

std::string certain_build_id(const surveyed_recording& recording, const mapping_record& mapping)
{
    const std::string_view path = without_deleted(mapping.name);
    if (!path.starts_with('/') || is_path_ambiguous(recording.survey, mapping))
        return "";
    return recorded_build_id(recording.header(), mapping, path);
}

shared_file recorded_files::find(const mapping_record& mapping, image& described) const
{
    const std::string path(without_deleted(mapping.name));
    const std::string build_id = recorded_build_id(recording_.header(), mapping, path);
    described.content.build_id = build_id;
    if (!path.starts_with('/'))
        return {};
    shared_file file = program_root(system_view(root_)).open(path).file;
    const auto elf = file ? elf_file::read(file->fd()) : std::nullopt;
    const bool may_hold_code = elf || (file && is_zip_archive(file->fd()));
    struct stat status {};
    if (may_hold_code)
        status = file->status();
    const bool is_mapped_inode = may_hold_code && mapping.inode == status.st_ino;

    if (is_path_ambiguous(recording_.survey, mapping) && !is_mapped_inode) {
        described.content.build_id.clear();
        described.instance = instance_of_inode(mapping);
        described.problem =
            "several files had this path during the recording; perf record --buildid-mmap tells them apart";
        return {};
    }
    if (build_id.empty()) {
        const bool is_mapped_file = is_mapped_inode && mapping.device == status.st_dev;
        const bool is_unchanged = nanoseconds(status.st_ctim) <= recorded_until_;
        return is_mapped_file && is_unchanged ? std::move(file) : nullptr;
    }
    if (elf && is_same_build_id(build_id, elf->build_id()))
        return file;
    return adopt_file(open_cached_binary(build_id));
}

file_call<found_binary> recorded_files::start_opening(const mapping_record& mapping, std::optional<u64>)
{
    // An import has no rings to look after, so it takes as long as the file does.
    found_binary found{.described = {image_kind::file, std::string(without_deleted(mapping.name))}};
    found.file = find(mapping, found.described);
    return file_call(std::move(found));
}

std::optional<image> recorded_files::cached_vdso(const mapping_record& mapping) const
{
    constexpr size_t largest_vdso = 1 << 20;
    const perf_header& header = recording_.header();
    // A 32-bit process on a 64-bit kernel has a vDSO of its own, which perf lists under another name.
    const bool is_32_bit = is_in_32_bit_process(mapping);
    const char* const name = is_32_bit && header.build_ids.contains("[vdso32]") ? "[vdso32]" : "[vdso]";
    const unique_fd file = open_cached_binary(recorded_build_id(header, mapping, name));
    const std::string bytes = file ? read_at(file.get(), 0, largest_vdso) : "";
    const auto elf = elf_file::from_memory(bytes);
    return elf && elf->is_64_bit() == !is_32_bit ? describe_vdso(bytes) : std::nullopt;
}

found_binary recorded_files::read_vdso(const mapping_record& mapping)
{
    if (std::optional<image> cached = cached_vdso(mapping))
        return {.described = std::move(*cached)};
    const std::string build_id = recorded_build_id(recording_.header(), mapping, "[vdso]");
    std::optional<image> own = describe_vdso(own_vdso_like(mapping));
    if (own && (build_id.empty() ? kernel_.is_running_kernel() : build_id == own->content.build_id))
        return {.described = std::move(*own)};
    return {.described = {.kind = image_kind::unknown,
                          .name = "[vdso]",
                          .content = {build_id}, // a report may find a copy by it
                          .problem =
                              "the recording holds no copy of it; import on the machine that recorded it"}};
}

} // namespace op

#include "daemon/import/recorded_files.h"

#include "daemon/import/build_id_cache.h"
#include "daemon/track/image_registry.h"
#include "libutil++/base/hash.h"
#include "libutil++/elf/build_id.h"

namespace op {

std::string recorded_build_id(const perf_header& header, const mapping_record& m, std::string_view name)
{
    if (!m.build_id.empty())
        return std::string(m.build_id);
    const auto listed = header.build_ids.find(name);
    return listed != header.build_ids.end() && listed->second.size() == 1 ? *listed->second.begin() : "";
}

unique_fd recorded_files::find(const mapping_record& m, image& described) const
{
    const std::string name(without_deleted(m.name));
    const std::string id = described.content.build_id = recorded_build_id(header_, m, name);
    if (!name.starts_with('/'))
        return {};
    unique_fd file = open_regular(root_ + name);
    const auto elf = file ? elf_file::read(file.get()) : std::nullopt;
    struct stat status {};
    if (elf)
        status = status_of(file.get());
    const bool has_inode = elf && m.inode == status.st_ino;

    // perf reads the header's build-ids by path when it ends, so they hold only for the last file at a path.
    const auto inodes = survey_.files.find(name);
    const bool was_replaced =
        m.build_id.empty() && inodes != survey_.files.end() && inodes->second.size() > 1;
    if (was_replaced && !has_inode) {
        described.content.build_id.clear();
        described.instance = hash_pair(m.device, m.inode) | 1;
        described.problem =
            "several files had this path during the recording; perf record --buildid-mmap tells them apart";
        return {};
    }
    if (id.empty()) {
        const bool is_untouched =
            has_inode && m.device == status.st_dev && nanoseconds(status.st_ctim) <= recorded_until_;
        return is_untouched ? std::move(file) : unique_fd();
    }
    return elf && is_same_build_id(id, elf->build_id()) ? std::move(file) : open_cached_binary(id);
}

void recorded_files::find_vdso(const mapping_record& m, live_image& vdso) const
{
    constexpr size_t largest_vdso = 1 << 20;
    const bool is_32_bit = m.start.value >> 32 == 0;
    const char* const name = is_32_bit && header_.build_ids.contains("[vdso32]") ? "[vdso32]" : "[vdso]";
    const unique_fd file = open_cached_binary(recorded_build_id(header_, m, name));
    const std::string bytes = file ? read_at(file.get(), 0, largest_vdso) : "";
    const auto elf = elf_file::from_memory(bytes);
    if (elf && elf->is_64_bit() != is_32_bit)
        use_as_vdso(vdso, *elf, bytes);
}

} // namespace op

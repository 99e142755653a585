#include "libpp/resolve/image_match.h"

#include "libutil++/os/process.h"

namespace op {
namespace {

/// Old perf pads build-ids to 20 bytes.
bool same_build_id(std::string_view recorded, std::string_view found)
{
    return recorded == found || (recorded.size() == 20 && !found.empty() && recorded.starts_with(found) &&
                                 recorded.find_first_not_of('\0', found.size()) == std::string_view::npos);
}

} // namespace

bool is_vdso(const image& wanted)
{
    return wanted.kind == image_kind::vdso || (wanted.kind == image_kind::unknown && wanted.name == "[vdso]");
}

bool is_unverifiable(const image& wanted)
{
    return wanted.content.code == 0 && wanted.content.build_id.empty();
}

std::string mismatch_of(const image& wanted, int fd, const elf_file& elf)
{
    const struct stat status = status_of(fd);
    if (wanted.content.code != 0 && status.st_ino == wanted.inode &&
        static_cast<u64>(status.st_size) == wanted.size && nanoseconds(status.st_mtim) == wanted.mtime &&
        nanoseconds(status.st_ctim) == wanted.ctime && elf.build_id() == wanted.content.build_id)
        return {};
    const std::string id = elf.build_id();
    if (!is_unverifiable(wanted) && !same_build_id(wanted.content.build_id, id) &&
        !(wanted.kind == image_kind::kernel && id.empty() && wanted.name != kallsyms_image_name))
        return strf("is another build (build-id {})", id.empty() ? "none" : to_hex(id));
    if (wanted.content.code == 0)
        return {};
    if (elf.has_contents(".text") || elf.sections().size() <= 1)
        return wanted.content.same_build(take_fingerprint(fd, elf))
                   ? ""
                   : "is another build (its content differs)";
    // A debug file has no code to compare, but it does have the names.
    const u64 names = take_fingerprint(fd, elf).names;
    return wanted.content.has_strong_id() && (wanted.content.names == 0 || wanted.content.names == names)
               ? ""
               : "cannot be shown to be this build";
}

} // namespace op

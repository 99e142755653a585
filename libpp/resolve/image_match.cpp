#include "libpp/resolve/image_match.h"

#include "libop/legacy/oprofile_session.h"
#include "libutil++/elf/build_id.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

/// Whether this is the very file that the collector hashed, unchanged since, so that it need not be hashed
/// again.
bool is_untouched_original(const image& wanted, int fd)
{
    const struct stat status = status_of(fd);
    const bool is_same_file =
        status.st_ino == wanted.inode && static_cast<u64>(status.st_size) == wanted.size;
    const bool has_same_times =
        nanoseconds(status.st_mtim) == wanted.mtime && nanoseconds(status.st_ctim) == wanted.ctime;
    return is_same_file && has_same_times;
}

/// The running kernel's build-id is recorded, but the file given with --vmlinux may have lost its own.
bool may_lack_build_id(const image& wanted)
{
    return wanted.kind == image_kind::kernel && wanted.name != kallsyms_image_name;
}

/// `sstrip -z` cuts the zeros off a file's end, and shortens the segment that held them. Whether the sampled
/// file could be this one after that.
bool differs_only_by_final_zeros(const load_segments& sampled, const elf_file& elf)
{
    const load_segments own = elf.segments();
    if (sampled.size() != own.size())
        return false;
    for (size_t index = 0; index < own.size(); ++index) {
        const load_segment& whole = own[index];
        const load_segment& cut = sampled[index];
        if (cut.offset != whole.offset || cut.address != whole.address || cut.size > whole.size)
            return false;
        const std::string rest = elf.bytes_at(cut.offset.value + cut.size, whole.size - cut.size);
        if (rest.size() != whole.size - cut.size || rest.find_first_not_of('\0') != std::string::npos)
            return false;
    }
    return true;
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

bool holds_code(const elf_file& elf)
{
    return !elf.has_section_headers() || elf.has_contents(".text");
}

std::string describe(const faulty_file& file)
{
    switch (file.fault) {
    case file_fault::none:
        break;
    case file_fault::other_build_id:
        return strf("{} is another build (build-id {})", file.path,
                    file.detail.empty() ? "none" : file.detail);
    case file_fault::other_content:
        return file.path + " is another build (its content differs)";
    case file_fault::unproven_debug:
        return file.path + " cannot be shown to be this build";
    case file_fault::foreign_debug_file:
        return file.path + " belongs to another build";
    case file_fault::other_mtime:
        return file.path + " has another modification time than the file that OProfile sampled";
    case file_fault::nothing_to_check:
        return file.path + " cannot be shown to be the file that was sampled, which had no build-id";
    case file_fault::damaged_copy:
        return file.path + " is damaged";
    case file_fault::unreadable:
        return strf("{} cannot be read: {}", file.path, file.detail);
    }
    return file.path;
}

file_fault compare_content(const image& wanted, int fd, const elf_file& elf)
{
    if (is_unverifiable(wanted))
        return file_fault::none;

    const fingerprint& recorded = wanted.content;
    const std::string build_id = elf.build_id();
    const bool is_excused = build_id.empty() && may_lack_build_id(wanted);
    if (!is_excused && !is_same_build_id(recorded.build_id, build_id))
        return file_fault::other_build_id;

    const bool only_build_id_is_known = recorded.code == 0;
    if (only_build_id_is_known)
        return file_fault::none;
    if (build_id == recorded.build_id && is_untouched_original(wanted, fd))
        return file_fault::none;

    const bool was_cut =
        wanted.segments != elf.segments() && differs_only_by_final_zeros(wanted.segments, elf);
    const fingerprint found =
        was_cut ? take_fingerprint(fd, elf, wanted.segments) : take_fingerprint(fd, elf);
    if (holds_code(elf))
        return recorded.same_build(found) ? file_fault::none : file_fault::other_content;

    // A debug file has no code to compare, but it does have the symbol table.
    const bool symbols_agree = recorded.names == 0 || recorded.names == found.names;
    return recorded.has_strong_id() && symbols_agree ? file_fault::none : file_fault::unproven_debug;
}

file_fault compare_path_and_time(const image& wanted, const named_file& file)
{
    if (is_from_oprofile(wanted) && wanted.mtime != 0) {
        const bool has_same_mtime = status_of(file.fd.get()).st_mtime == wanted.mtime / second;
        return has_same_mtime ? file_fault::none : file_fault::other_mtime;
    }
    const bool is_given_vmlinux = wanted.kind == image_kind::kernel && file.path == wanted.name;
    return is_given_vmlinux ? file_fault::none : file_fault::nothing_to_check;
}

} // namespace op

#include "daemon/track/running_binaries.h"

#include "daemon/track/mapped_file.h"
#include "libutil++/base/hash.h"
#include "libutil++/os/process.h"
#include "libutil++/proc/maps.h"

namespace op {
namespace {

constexpr u64 largest_running_vdso = 1 << 20;

std::string why_not_opened(int cause)
{
    switch (cause) {
    case EMFILE:
        return out_of_descriptors_problem;
    case EACCES:
        return "the collector was not allowed to read it; run as root";
    case EPERM:
        return "it is on another user's FUSE mount, which could block the collector; profile it with operf "
               "as that user";
    default:
        return "it was deleted, replaced or unmounted, and its process had ended, before the collector could "
               "open it; leave it in place for 100 ms after its start";
    }
}

bool is_same_inode(int one, int other)
{
    const struct stat first = status_of(one), second = status_of(other);
    return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

} // namespace

std::string own_vdso_like(const mapping_record& mapped)
{
    constexpr bool we_are_32_bit = sizeof(void*) == 4;
    if (is_in_32_bit_process(mapped) != we_are_32_bit)
        return {};
    const auto own = find_mapping(read_file("/proc/self/maps").value_or(""), "[vdso]");
    if (!own)
        return {};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address comes from /proc
    const auto* start = reinterpret_cast<const char*>(static_cast<uintptr_t>(own->start.value));
    return {start, static_cast<size_t>(own->end - own->start)};
}

std::optional<image> describe_vdso(const std::string& bytes)
{
    const auto elf = elf_file::from_memory(bytes);
    if (!elf)
        return std::nullopt;
    return image{.kind = image_kind::vdso,
                 .name = "[vdso]",
                 .content = {elf->build_id(), hash_bytes(bytes) | 1},
                 .machine = elf->header().e_machine,
                 .segments = elf->segments(),
                 .bytes = bytes};
}

running_binaries::running_binaries(const system_view& system, const std::string& session_dir,
                                   bool has_monotonic_clock)
    : system_(system), mounts_(system, session_dir), has_monotonic_clock_(has_monotonic_clock)
{
}

/// Whether the inode has been written, or reused for a new file, since it was mapped.
bool running_binaries::changed_since(int file, u64 mapped_at) const
{
    const struct stat status = status_of(file);
    if (!has_monotonic_clock_ || status.st_nlink == 0) // deleting a file moves its change time
        return false;
    const i64 now = wall_now();
    const i64 mapped_on_wall_clock = static_cast<i64>(mapped_at) + now - monotonic_now();
    const i64 changed = nanoseconds(status.st_ctim);
    return changed > mapped_on_wall_clock && changed <= now;
}

found_binary running_binaries::open(const mapping_record& mapped, std::optional<u64> mapped_at)
{
    opened_mapping opened = open_mapped_file(system_, mapped);
    found_binary found{.described = {image_kind::file, std::string(without_deleted(mapped.name))}};
    const bool is_doubtful =
        opened.fd && !opened.still_mapped && mapped_at && changed_since(opened.fd.get(), *mapped_at);
    if (!opened.fd || is_doubtful) {
        found.described.content.build_id = mapped.build_id;
        found.described.instance = instance_of_inode(mapped);
        found.described.problem = why_not_opened(opened.cause);
        found.is_worth_retrying = opened.cause == EMFILE;
        return found;
    }
    found.file = std::move(opened.fd);
    if (mounts_.may_hold(found.file.get(), mapped.tid))
        return found;
    // A service with a mount namespace of its own still runs the files that we see.
    unique_fd ours = open_regular(found.described.name);
    if (ours && is_same_inode(ours.get(), found.file.get()) && mounts_.is_ours(ours.get()))
        found.file = std::move(ours);
    else
        found.is_removable = true;
    return found;
}

found_binary running_binaries::read_vdso(const mapping_record& mapped)
{
    std::string bytes = own_vdso_like(mapped);
    const u64 size = mapped.end - mapped.start;
    if (bytes.empty() && size <= largest_running_vdso)
        bytes = system_.memory(mapped.tid, mapped.start, static_cast<size_t>(size));
    if (std::optional<image> described = describe_vdso(bytes))
        return {.described = std::move(*described)};
    return {.described = {.kind = image_kind::unknown,
                          .name = "[vdso]",
                          .problem = "its process had ended before the collector could read it"},
            .is_worth_retrying = true};
}

} // namespace op

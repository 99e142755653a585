#include "daemon/track/running_binaries.h"

#include "daemon/track/mapped_file.h"
#include "daemon/track/mounts.h"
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
    case ETIMEDOUT:
        return hung_file_system_problem;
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

struct running_binaries::opener {
    system_view system;
    mounts busy_anyway;
    bool has_monotonic_clock;

    bool changed_since(const program_file& file, u64 mapped_at) const;
    found_binary open(const mapping_record& mapped, std::optional<u64> mapped_at) const;
};

/// Whether the inode has been written, or reused for a new file, since it was mapped.
bool running_binaries::opener::changed_since(const program_file& file, u64 mapped_at) const
{
    if (!has_monotonic_clock || file.status().st_nlink == 0) // deleting a file moves its change time
        return false;
    const i64 now = wall_now();
    const i64 mapped_on_wall_clock = static_cast<i64>(mapped_at) + now - monotonic_now();
    const i64 changed = nanoseconds(file.status().st_ctim);
    return changed > mapped_on_wall_clock && changed <= now;
}

found_binary running_binaries::opener::open(const mapping_record& mapped, std::optional<u64> mapped_at) const
{
    opened_mapping opened = open_mapped_file(system, mapped);
    const bool is_doubtful =
        opened.file && !opened.still_mapped && mapped_at && changed_since(*opened.file, *mapped_at);
    if (!opened.file || is_doubtful) {
        const bool may_pass = opened.cause == EMFILE || opened.cause == ETIMEDOUT;
        return unopened_binary(mapped, why_not_opened(opened.cause), may_pass);
    }
    found_binary found{std::move(opened.file), {image_kind::file, std::string(without_deleted(mapped.name))}};
    if (busy_anyway.may_hold(*found.file, mapped.tid))
        return found;
    // A service with a mount namespace of its own still runs the files that we see.
    shared_file ours = program_root().open(found.described.name).file;
    if (ours && is_same_inode(ours->status(), found.file->status()) && busy_anyway.is_ours(*ours))
        found.file = std::move(ours);
    else
        found.is_removable = true;
    return found;
}

running_binaries::running_binaries(const system_view& system, const std::string& session_dir,
                                   bool has_monotonic_clock)
    : opener_(std::make_shared<opener>(opener{system, mounts(system, session_dir), has_monotonic_clock}))
{
}

file_call<found_binary> running_binaries::start_opening(const mapping_record& mapped,
                                                        std::optional<u64> mapped_at)
{
    return start_file_call(mapped.device, [with = opener_, owned = owned_mapping(mapped), mapped_at] {
        return with->open(owned.record(), mapped_at);
    });
}

found_binary running_binaries::read_vdso(const mapping_record& mapped)
{
    std::string bytes = own_vdso_like(mapped);
    const u64 size = mapped.end - mapped.start;
    if (bytes.empty() && size <= largest_running_vdso)
        bytes = opener_->system.memory(mapped.tid, mapped.start, static_cast<size_t>(size));
    if (std::optional<image> described = describe_vdso(bytes))
        return {.described = std::move(*described)};
    return {.described = {.kind = image_kind::unknown,
                          .name = "[vdso]",
                          .problem = "its process had ended before the collector could read it"},
            .is_worth_retrying = true};
}

} // namespace op

#include "daemon/track/image_registry.h"

#include "daemon/unwind/unwind_table.h"
#include "libutil++/arch/architecture.h"
#include "libutil++/os/process.h"
#include "libutil++/proc/maps.h"

namespace op {
namespace {

bool is_anonymous_name(std::string_view name)
{
    name = without_deleted(name);
    return name.empty() || name == "//anon" || name == "/dev/zero" || name == "/anon_hugepage" ||
           name.starts_with("/SYSV") || name == "[heap]" || name.starts_with("[stack") ||
           name.starts_with("[anon");
}

/// Unlike the modification time, the change time cannot be set back. Deleting the file moves it too.
bool is_unchanged(const file_reference& file, int fd)
{
    const struct stat now = status_of(fd);
    return file.has_bytes_of(fd) &&
           (now.st_nlink == 0 || nanoseconds(now.st_ctim) == nanoseconds(file.opened.st_ctim));
}

/// Whether the inode has been written, or reused for a new file, since it was mapped.
bool changed_since(int fd, i64 mapped_at)
{
    const struct stat now = status_of(fd);
    const i64 changed = nanoseconds(now.st_ctim);
    return mapped_at != 0 && now.st_nlink != 0 && changed > mapped_at && changed <= wall_now();
}

std::string why_not_opened(int cause)
{
    switch (cause) {
    case EMFILE:
        return "the collector ran out of descriptors; raise the limit with ulimit -n";
    case EACCES:
        return "the collector was not allowed to read it; run as root";
    case EPERM:
        return "it is on another user's FUSE mount, which could block the collector; profile it with operf "
               "as that user";
    default:
        return "it was deleted, replaced or unmounted, and its process had ended, before the collector could "
               "open it; "
               "leave it in place for 100 ms after its start";
    }
}

} // namespace

void use_as_vdso(live_image& image, const elf_file& elf, const std::string& bytes)
{
    image.described = {.kind = image_kind::vdso,
                       .name = "[vdso]",
                       .content = {elf.build_id(), hash_bytes(bytes) | 1},
                       .machine = elf.header().e_machine,
                       .segments = elf.segments(),
                       .bytes = bytes};
    image.awaits_open = false;
    try {
        image.file = file_reference::of(temporary_file(bytes));
    } catch (const error&) { // out of descriptors: only unwinding through it is lost
    }
}

image_registry::image_registry(system_view system, const file_holder::policy& holding,
                               recorded_file_finder finder)
    : system_(std::move(system)), files_(system_, holding), finder_(std::move(finder))
{
}

image_pointer image_registry::special_image(const mapping_record& m)
{
    const bool is_vdso = m.name == "[vdso]";
    // A 32-bit process on a 64-bit kernel has a vDSO of its own.
    image_pointer& known = images_[{0, is_vdso && m.start.value >> 32 == 0 ? 32 : 0, std::string(m.name)}];
    if (known && !(is_vdso && !known->awaits_open && !known->file && !system_.is_none()))
        return known;
    known = unknown_image(std::string(m.name),
                          m.name == "[sigpage]"
                              ? "it is the kernel's page of signal return code, which has no symbols"
                          : m.name.starts_with("//") ? "the kernel could not give the file's name"
                                                     : "it is a page of the kernel's, which has no symbols");
    if (m.name == "[vectors]")
        known->described = {.kind = image_kind::vectors,
                            .name = "[vectors]",
                            .machine = vector_page_architecture().elf_machine};
    known->awaits_open = is_vdso;
    return known;
}

void image_registry::open_vdso(live_image& image, i32 task, runtime_address start, runtime_address end) const
{
    std::string bytes;
    const bool like_ours = (start.value >> 32 == 0) == (sizeof(void*) == 4);
    const auto own = like_ours && (system_.is_own() || finder_)
                         ? find_mapping(read_file("/proc/self/maps").value_or(""), "[vdso]")
                         : std::nullopt;
    if (own) // NOLINTNEXTLINE(performance-no-int-to-ptr): the address comes from /proc
        bytes.assign(reinterpret_cast<const char*>(static_cast<uintptr_t>(own->start.value)),
                     static_cast<size_t>(own->end - own->start));
    else if (end - start <= 1 << 20)
        bytes = system_.memory(task, start, static_cast<size_t>(end - start));
    const auto elf = elf_file::from_memory(bytes);
    op::image recorded;
    if (finder_)
        finder_({.name = "[vdso]"}, recorded);
    if (!elf || (finder_ && recorded.instance == 0 &&
                 (recorded.content.build_id.empty() || recorded.content.build_id != elf->build_id()))) {
        image.described.problem =
            finder_ ? "the recording holds no copy of it; import on the machine that recorded it"
                    : "its process had ended before the collector could read it";
        image.described.content.build_id = recorded.content.build_id; // a report may find a copy by it
        return;
    }
    use_as_vdso(image, *elf, bytes);
}

opened_mapping image_registry::find_file(live_image& image, const mapping_record& m)
{
    if (files_.is_full())
        forget_unmapped([](auto&) { return false; });
    // An import reads its files only at the end of an interval, so none can be closed before.
    if (files_.is_full() && (finder_ || !files_.make_room()))
        return {.cause = EMFILE};
    return finder_ ? opened_mapping{finder_(m, image.described), true} : open_mapped_file(system_, m);
}

void image_registry::open_file(live_image& image, const mapping_record& m, i64 mapped_at)
{
    opened_mapping opened = find_file(image, m);
    image.awaits_open = false;
    if (image.file.notes) {
        if (!opened.fd || !files_.resume(image, std::move(opened.fd)))
            files_.postpone(image);
        return;
    }
    if (opened.fd && (opened.still_mapped || !changed_since(opened.fd.get(), mapped_at))) {
        files_.hold(image, std::move(opened.fd), m.tid);
        image.described = {image_kind::file, image.described.name}; // the keeper fills in the rest
        return;
    }
    if (finder_)
        return;
    image.described.instance = hash_pair(m.device, m.inode) | 1;
    image.described.problem = why_not_opened(opened.cause);
    if (opened.cause == EMFILE)
        files_.postpone(image);
}

/// Whether a new mapping of the image's inode and name holds the same bytes.
bool image_registry::is_still(live_image& image, const mapping_record& m)
{
    if (!image.file.notes)
        return image.awaits_open;
    if (image.file && !image.file.is_parked)
        return is_unchanged(image.file, image.file.fd->get());
    const opened_mapping opened = open_mapped_file(system_, m);
    return opened.fd && is_unchanged(image.file, opened.fd.get());
}

image_pointer image_registry::image_for(const mapping_record& m, i64 mapped_at, u64 pass)
{
    if (is_anonymous_name(m.name))
        return nullptr;
    if (m.name.starts_with('[') || m.name.starts_with("//"))
        return special_image(m);
    const std::string_view name = without_deleted(m.name);
    const u64 device = m.build_id.empty() ? m.device : hash_bytes(m.build_id);
    auto known = images_.find({device, m.inode, std::string(name)});
    if (known != images_.end()) {
        live_image& old = *known->second;
        const bool same = finder_ || old.checked_in_pass == pass || is_still(old, m);
        old.checked_in_pass = pass;
        if (!same)
            known = images_.end();
    }
    if (known == images_.end()) {
        auto made = std::make_shared<live_image>(image{image_kind::file, std::string(name)});
        made->awaits_open = true;
        made->device = m.device;
        made->inode = m.inode;
        made->checked_in_pass = pass;
        made->described.content.build_id = m.build_id;
        known = images_.insert_or_assign({device, m.inode, std::string(name)}, std::move(made)).first;
    }
    image_pointer found = known->second;
    const bool is_memfd = name.starts_with("/memfd:");
    const bool is_opened_early = mapped_at != 0 && !found->file.notes && !files_.is_half_full();
    if ((is_memfd && !found->file && found->file.notes) ||
        (found->awaits_open && (is_memfd || is_opened_early))) {
        open_file(*found, m, mapped_at);
        if (!found->file) // a later mapping of the same inode may fare better
            found->checked_in_pass = 0;
    }
    // JIT compilers map their code from a memfd.
    return is_memfd && (!found->file || read_at(found->file.fd->get(), 0, SELFMAG) != ELFMAG) ? nullptr
                                                                                              : found;
}

void image_registry::open_late(live_image& image, i32 task, runtime_address start, runtime_address end)
{
    image.awaits_open = false;
    const std::string name = image.described.name, build_id = image.described.content.build_id;
    if (image.described.kind != image_kind::file)
        open_vdso(image, task, start, end);
    else
        open_file(image,
                  {.pid = task,
                   .tid = task,
                   .start = start,
                   .end = end,
                   .device = image.device,
                   .inode = image.inode,
                   .build_id = build_id,
                   .name = name},
                  0);
}

void image_registry::forget_unmapped(const std::function<bool(const live_image&)>& keep)
{
    std::erase_if(images_, [&](auto& entry) {
        return entry.second.use_count() == 1 && entry.second->described.kind == image_kind::file &&
               !keep(*entry.second);
    });
}

void image_registry::trim_unwind_tables(u64 most_bytes)
{
    std::vector<live_image*> loaded;
    for (const auto& [file, image] : images_)
        if (image->unwind)
            loaded.push_back(image.get());
    std::sort(loaded.begin(), loaded.end(),
              [](auto* a, auto* b) { return a->unwound_in_pass > b->unwound_in_pass; });
    u64 bytes = 0;
    for (live_image* image : loaded) {
        if (bytes + image->unwind->memory() <= most_bytes)
            bytes += image->unwind->memory();
        else if (image->unwound_in_pass ==
                 loaded[0]->unwound_in_pass) // those in use stay, and give up their rules
            image->unwind->forget_rules();
        else
            image->unwind.reset();
    }
}

} // namespace op

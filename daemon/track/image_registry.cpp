#include "daemon/track/image_registry.h"

#include "daemon/track/mapped_file.h"
#include "libutil++/arch/architecture.h"

namespace op {
namespace {

constexpr std::string_view vdso_name = "[vdso]";

bool is_anonymous_name(std::string_view name)
{
    name = without_deleted(name);
    return name.empty() || name == "//anon" || name == "/dev/zero" || name == "/anon_hugepage" ||
           name.starts_with("/SYSV") || name == "[heap]" || name.starts_with("[stack") ||
           name.starts_with("[anon");
}

const char* why_page_has_no_symbols(std::string_view name)
{
    if (name == "[sigpage]")
        return "it is the kernel's page of signal return code, which has no symbols";
    if (name.starts_with("//")) // such as "//toolong"
        return "the kernel could not give the file's name";
    return "it is a page of the kernel's, which has no symbols";
}

bool starts_like_elf(const image_file& file)
{
    return file.opened() && read_program_file(file.opened(), 0, SELFMAG) == ELFMAG;
}

} // namespace

image_registry::image_registry(binary_source& binaries, const file_holder::policy& holding)
    : binaries_(binaries), holder_(holding)
{
}

image_pointer image_registry::kernel_page_image(const mapping_record& mapped)
{
    const std::string name(mapped.name);
    image_pointer& known = images_[{0, 0, name}].image;
    if (known)
        return known;
    if (name == "[vectors]")
        known = std::make_shared<live_image>(image{
            .kind = image_kind::vectors, .name = name, .machine = vector_page_architecture().elf_machine});
    else
        known = unknown_image(name, why_page_has_no_symbols(name));
    return known;
}

/// A 32-bit process on a 64-bit kernel has a vDSO of its own.
image_registry::known_image& image_registry::known_vdso(const mapping_record& mapped)
{
    const u64 word_size = is_in_32_bit_process(mapped) ? 4 : 8;
    return images_[{0, word_size, std::string(vdso_name)}];
}

image_pointer image_registry::vdso_image(const mapping_record& mapped)
{
    known_image& known = known_vdso(mapped);
    if (known.confirmed_in_pass == 0) {
        known.image = std::make_shared<live_image>(
            image{image_kind::vdso, std::string(vdso_name), {}, {std::string(mapped.build_id)}},
            std::make_unique<image_file>(0, 0));
        known.confirmed_in_pass = pass_;
    }
    return known.image;
}

/// Whether a new mapping of an image's inode and name holds the same bytes.
bool image_registry::still_holds(const live_image& image, const mapping_record& mapped)
{
    const image_file& file = *image.file;
    if (!binaries_.files_can_change())
        return true;
    if (!file.was_ever_opened())
        return file.awaits_opening() || late_files_.contains(&image);
    if (file.opened()) {
        const std::optional<struct stat> now = current_status(file.opened());
        return now && file.is_unchanged(*now);
    }
    file_call<found_binary> call = binaries_.start_opening(mapped, std::nullopt);
    const shared_file now = call.wait() ? call.take().file : nullptr;
    return now && file.is_unchanged(now->status());
}

image_registry::known_image& image_registry::file_image(const mapping_record& mapped)
{
    const std::string_view name = without_deleted(mapped.name);
    // A record has either a build-id, or a device and an inode.
    const u64 device = mapped.build_id.empty() ? mapped.device : hash_bytes(mapped.build_id);
    known_image& known = images_[{device, mapped.inode, std::string(name)}];
    const bool is_current =
        known.image && (known.confirmed_in_pass == pass_ || still_holds(*known.image, mapped));
    if (!is_current)
        known.image = std::make_shared<live_image>(
            image{.name = std::string(name), .content = {std::string(mapped.build_id)}},
            std::make_unique<image_file>(mapped.device, mapped.inode));
    known.confirmed_in_pass = pass_;
    return known;
}

image_pointer image_registry::image_for(const mapping_record& mapped, std::optional<u64> mapped_at)
{
    if (is_anonymous_name(mapped.name))
        return nullptr;
    if (mapped.name == vdso_name)
        return vdso_image(mapped);
    if (mapped.name.starts_with('[') || mapped.name.starts_with("//"))
        return kernel_page_image(mapped);

    known_image& known = file_image(mapped);
    image_pointer image = known.image;
    image_file& file = *image->file;
    if (!mapped_at && !file.was_ever_opened())
        file.note_earlier_use();
    // A memfd holds a program or a JIT compiler's code, and only its first bytes tell which.
    const bool is_memfd = mapped.name.starts_with("/memfd:");
    const bool memfd_needs_opening =
        is_memfd && (file.awaits_opening() || (file.was_ever_opened() && !file.opened()));
    // The program may be gone by the time that its first sample is read.
    const bool may_vanish = mapped_at && binaries_.files_can_change();
    const bool is_opened_early =
        may_vanish && file.awaits_opening() && !file.was_ever_opened() && !holder_.is_half_full();
    if (memfd_needs_opening || is_opened_early) {
        open_file(*image, mapped, mapped_at);
        if (!file.opened()) // a later mapping of the same inode may fare better
            known.confirmed_in_pass = 0;
    }
    return is_memfd && !starts_like_elf(file) ? nullptr : image;
}

void image_registry::forget_unmapped(const std::function<bool(const live_image&)>& is_kept)
{
    std::erase_if(images_, [&](const auto& entry) {
        const image_pointer& image = entry.second.image;
        const bool is_unmapped = image.use_count() == 1;
        return is_unmapped && image->described.kind == image_kind::file && !is_kept(*image);
    });
    std::erase_if(archives_, [](const auto& entry) { return entry.first.expired(); });
}

void image_registry::end_interval(u64 first_sample)
{
    // An open file keeps its room on the disk when it is deleted, so only the system's own stay open for
    // their next run.
    forget_unmapped([&](const live_image& image) {
        return image.file->last_hit() >= first_sample && is_system_path(image.described.name);
    });
    holder_.begin_interval();
}

} // namespace op

#include "daemon/track/image_registry.h"

#include "daemon/track/mapped_file.h"
#include "libutil++/arch/architecture.h"
#include "libutil++/base/error.h"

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

void image_registry::open_vdso(const live_image& image, const mapping_record& mapped)
{
    found_binary found = binaries_.read_vdso(mapped);
    if (found.is_worth_retrying) // through the next process that maps it
        known_vdso(mapped).confirmed_in_pass = 0;
    unique_fd copy; // for the unwinder
    try {
        if (!found.described.bytes.empty())
            copy = temporary_file(found.described.bytes);
    } catch (const error&) { // out of descriptors: only unwinding through it is lost
    }
    if (copy)
        image.file->open(adopt_file(std::move(copy)), std::move(found.described), false);
    else
        image.file->give_up(std::move(found.described), found.is_worth_retrying);
}

bool image_registry::has_room_for_a_file()
{
    if (holder_.is_full())
        forget_unmapped([](const live_image&) { return false; });
    return !holder_.is_full() || holder_.make_room();
}

found_binary image_registry::find_binary(const live_image& image, const mapping_record& mapped,
                                         std::optional<u64> mapped_at)
{
    // It may be the task that hangs, and not the file, so each other task is worth a try.
    const auto late = late_files_.find(&image);
    const bool is_under_way =
        late != late_files_.end() && !late->second.image.expired() && late->second.task == mapped.tid;
    if (is_under_way)
        return unopened_binary(mapped, hung_file_system_problem, true);
    if (!has_room_for_a_file())
        return unopened_binary(mapped, out_of_descriptors_problem, true);

    file_call<found_binary> call = binaries_.start_opening(mapped, mapped_at);
    if (!call.wait()) {
        late_files_.insert_or_assign(&image, late_file{image.weak_from_this(), mapped.tid, std::move(call)});
        return unopened_binary(mapped, hung_file_system_problem, true);
    }
    found_binary found = call.take();
    if (found.file)
        late_files_.erase(&image);
    return found;
}

void image_registry::open_file(const live_image& image, const mapping_record& mapped,
                               std::optional<u64> mapped_at)
{
    use_binary(image, find_binary(image, mapped, image.file->was_ever_opened() ? std::nullopt : mapped_at));
}

void image_registry::use_binary(const live_image& image, found_binary found)
{
    image_file& file = *image.file;
    const bool is_first_opening = !file.was_ever_opened();
    bool is_released_after_pass = false;
    if (is_first_opening && found.file) {
        file.open(std::move(found.file), std::move(found.described), found.is_removable);
        holder_.watch(image);
        is_released_after_pass = file.is_removable();
    } else if (is_first_opening) {
        file.give_up(std::move(found.described), found.is_worth_retrying);
        is_released_after_pass = found.is_worth_retrying;
    } else if (found.file && file.reopen(std::move(found.file), found.is_removable)) {
        is_released_after_pass = file.is_removable();
    } else {
        file.postpone();
        is_released_after_pass = true;
    }
    if (is_released_after_pass)
        holder_.release_after_pass(image);
}

void image_registry::begin_pass()
{
    ++pass_;
    for (auto late = late_files_.begin(); late != late_files_.end();) {
        const image_pointer image = late->second.image.lock();
        if (image && !late->second.call.is_done()) {
            ++late;
            continue;
        }
        file_call<found_binary> call = std::move(late->second.call);
        late = late_files_.erase(late);
        try {
            if (image)
                use_binary(*image, call.take());
        } catch (const error&) { // the image's next sample tries again
        }
    }
}

void image_registry::wait_for_late_files()
{
    for (const auto& [image, late] : late_files_)
        late.call.wait();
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
    const image_file& file = *image->file;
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

void image_registry::open_through(const live_image& image, i32 task, runtime_address start,
                                  runtime_address end)
{
    const mapping_record mapped{.pid = task,
                                .tid = task,
                                .start = start,
                                .end = end,
                                .device = image.file->device(),
                                .inode = image.file->inode(),
                                .build_id = image.described.content.build_id,
                                .name = image.described.name};
    if (image.described.kind == image_kind::vdso)
        open_vdso(image, mapped);
    else
        open_file(image, mapped, std::nullopt);
}

void image_registry::forget_unmapped(const std::function<bool(const live_image&)>& is_kept)
{
    std::erase_if(images_, [&](const auto& entry) {
        const image_pointer& image = entry.second.image;
        const bool is_unmapped = image.use_count() == 1;
        return is_unmapped && image->described.kind == image_kind::file && !is_kept(*image);
    });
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

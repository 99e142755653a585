// How an image_registry opens its images' files.
#include "daemon/track/image_registry.h"
#include "daemon/track/mapped_file.h"
#include "libutil++/base/error.h"

namespace op {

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
    if (file.for_keeper().member) // what was found is its archive
        found.described.name = image.described.name;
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
                                .name = image.file->for_keeper().path_for(image.described.name)};
    if (image.described.kind == image_kind::vdso)
        open_vdso(image, mapped);
    else
        open_file(image, mapped, std::nullopt);
}

} // namespace op

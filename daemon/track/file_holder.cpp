#include "daemon/track/file_holder.h"

#include "libutil++/os/process.h"

#include <fcntl.h>
#include <unistd.h>

namespace op {

file_holder::file_holder(const system_view& system, const policy& how)
    : most_files_(how.most_files), unwinds_(how.unwinds), mounts_(system, how.session_dir),
      empty_file_(how.unwinds ? temporary_file("") : unique_fd())
{
}

void file_holder::hold(live_image& image, unique_fd file, i32 task)
{
    bool is_removable = !mounts_.may_hold(file.get(), task);
    image.file = file_reference::of(std::move(file));
    // A service with a mount namespace of its own still runs the files that we see.
    if (unique_fd ours = is_removable ? open_regular(image.described.name) : unique_fd();
        ours && image.file.has_bytes_of(ours.get()) && mounts_.is_ours(ours.get())) {
        image.file.fd = hold_file(std::move(ours));
        is_removable = false;
    }
    image.file.is_removable = is_removable;
    image.may_be_closed = is_removable;
    all_.push_back(image.weak_from_this());
    if (is_removable)
        due_.push_back(image.weak_from_this());
}

bool file_holder::resume(live_image& image, unique_fd file)
{
    if (!image.file.has_bytes_of(file.get()))
        return false;
    if (std::exchange(image.unwound_without_file, false))
        image.unwind.reset();
    image.file.is_removable = image.file.is_removable || !mounts_.is_ours(file.get());
    if (image.file.is_parked)
        dup3(file.get(), image.file.fd->get(), O_CLOEXEC);
    else
        image.file.fd = hold_file(std::move(file));
    image.file.is_parked = false;
    image.awaits_open = false;
    if (image.file.is_removable)
        due_.push_back(image.weak_from_this());
    return true;
}

void file_holder::postpone(live_image& image)
{
    image.unwound_without_file = image.file.is_parked;
    due_.push_back(image.weak_from_this());
}

/// An unwind table is dear to load, and libelf knows its file by number. So that number is parked.
void file_holder::release(live_image& image, bool keeps_unwind_table)
{
    if (keeps_unwind_table && image.unwind && image.file) {
        dup3(empty_file_.get(), image.file.fd->get(), O_CLOEXEC);
        image.file.is_parked = true;
    } else {
        image.unwind.reset();
        image.file.fd = nullptr;
        image.file.is_parked = false;
    }
    image.may_be_closed = true;
    image.awaits_open = unwinds_ || !image.file.notes || image.file.notes->is_needed;
}

void file_holder::end_pass()
{
    for (const auto& entry : std::exchange(due_, {}))
        if (const image_pointer image = entry.lock())
            release(*image, true);
}

void file_holder::begin_interval()
{
    std::erase_if(all_, [](auto& entry) { return entry.expired(); });
    for (const auto& entry : all_)
        if (const image_pointer image = entry.lock(); !image->file)
            image->awaits_open = true;
}

bool file_holder::make_room()
{
    std::vector<image_pointer> open;
    for (const auto& entry : all_)
        if (image_pointer image = entry.lock(); image && image->file)
            open.push_back(std::move(image));
    std::stable_sort(open.begin(), open.end(),
                     [](auto& a, auto& b) { return a->last_sample < b->last_sample; });
    for (const image_pointer& image : open)
        if (files_held() >= most_files_ - most_files_ / 4)
            release(*image, false);

    // The rest are on their way through the keeper. A disk that hangs must not hold up the rings for long.
    constexpr i64 longest_wait = 200 * millisecond, between_waits = 5 * second;
    const i64 start = monotonic_now();
    while (is_full() && start >= next_wait_ && monotonic_now() < start + longest_wait)
        sleep_for(millisecond);
    if (is_full() && start >= next_wait_)
        next_wait_ = start + between_waits;
    return !is_full();
}

} // namespace op

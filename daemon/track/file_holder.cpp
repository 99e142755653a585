#include "daemon/track/file_holder.h"

#include "daemon/system/file_call.h"
#include "libutil++/os/process.h"

namespace op {

void file_holder::watch(const live_image& image)
{
    watched_.push_back(image.weak_from_this());
}

void file_holder::reopen_if_needed(image_file& file) const
{
    if (how_.unwinds || file.is_needed_by_keeper())
        file.await_opening();
}

void file_holder::end_pass()
{
    for (const auto& entry : due_) {
        if (const image_pointer image = entry.lock()) {
            image->file->close();
            reopen_if_needed(*image->file);
        }
    }
    due_.clear();
}

void file_holder::begin_interval()
{
    std::erase_if(watched_, [](const auto& entry) { return entry.expired(); });
    for (const auto& entry : watched_) {
        image_file& file = *entry.lock()->file;
        if (!file.opened())
            file.await_opening();
    }
}

/// The keeper holds descriptors of its own until it has read the files. A disk that hangs must not hold up
/// the rings for long, or often.
void file_holder::wait_for_keeper()
{
    constexpr i64 longest_wait = 200 * millisecond, between_vain_waits = 5 * second;
    const i64 start = monotonic_now();
    if (start < next_wait_)
        return;
    while (is_full() && monotonic_now() < start + longest_wait && !file_patience::is_in_a_hurry())
        sleep_for(millisecond);
    const bool has_waited_in_vain = is_full() && monotonic_now() >= start + longest_wait;
    if (has_waited_in_vain)
        next_wait_ = start + between_vain_waits;
}

bool file_holder::make_room()
{
    if (!how_.keeper_sees_files_early)
        return false;
    std::vector<image_file*> open;
    for (const auto& entry : watched_) {
        const image_pointer image = entry.lock();
        if (image && image->file->opened())
            open.push_back(image->file.get());
    }
    std::stable_sort(open.begin(), open.end(),
                     [](auto* a, auto* b) { return a->last_hit() < b->last_hit(); });

    const size_t three_quarters = how_.most_files - how_.most_files / 4;
    for (image_file* file : open) {
        if (files_held() < three_quarters)
            break;
        file->close();
        reopen_if_needed(*file);
    }
    wait_for_keeper();
    return !is_full();
}

} // namespace op

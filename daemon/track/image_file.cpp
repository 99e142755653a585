#include "daemon/track/image_file.h"

#include "daemon/unwind/unwind_table.h"

#include <fcntl.h>
#include <unistd.h>

namespace op {

image_file::image_file(u64 device, u64 inode) : device_(device), inode_(inode) {}

image_file::~image_file() = default;

bool image_file::is_unchanged(int other) const
{
    // Unlike the modification time, the change time cannot be set back. Deleting the file moves it too.
    const struct stat now = status_of(other);
    const bool is_deleted = now.st_nlink == 0;
    const bool has_same_change_time = nanoseconds(now.st_ctim) == nanoseconds(reference_.opened.st_ctim);
    return reference_.has_bytes_of(other) && (is_deleted || has_same_change_time);
}

void image_file::open(unique_fd file, image found, bool is_removable)
{
    found_ = std::make_unique<image>(std::move(found));
    reference_.opened = status_of(file.get());
    reference_.fd = hold_file(std::move(file));
    reference_.notes = std::make_shared<file_notes>();
    reference_.is_removable = is_removable;
    is_closed_at_times_ = is_removable;
    awaits_opening_ = false;
}

void image_file::give_up(image found)
{
    found_ = std::make_unique<image>(std::move(found));
    awaits_opening_ = false;
}

bool image_file::reopen(unique_fd file, bool is_removable)
{
    if (!reference_.has_bytes_of(file.get()))
        return false;
    if (table_was_used_parked_)
        unload_table();
    table_was_used_parked_ = false;
    if (is_parked_)
        dup3(file.get(), reference_.fd->get(), O_CLOEXEC);
    else
        reference_.fd = hold_file(std::move(file));
    if (is_removable)
        reference_.is_removable = true;
    is_parked_ = false;
    awaits_opening_ = false;
    return true;
}

void image_file::postpone()
{
    awaits_opening_ = false;
    table_was_used_parked_ = is_parked_;
}

void image_file::close()
{
    unload_table();
    reference_.fd = nullptr;
    is_parked_ = false;
    is_closed_at_times_ = true;
}

void image_file::park(int empty_file)
{
    if (!table_ || !holds_descriptor())
        return close();
    dup3(empty_file, reference_.fd->get(), O_CLOEXEC);
    is_parked_ = true;
    is_closed_at_times_ = true;
}

unwind_table* image_file::table(const std::string& path, u64 pass, bool only_if_loaded)
{
    table_used_in_pass_ = pass;
    if (!table_ && holds_descriptor() && !only_if_loaded)
        table_ = std::make_unique<unwind_table>(reference_.fd, path);
    return table_.get();
}

u64 image_file::table_memory() const
{
    return table_ ? table_->memory() : 0;
}

void image_file::forget_rules()
{
    if (table_)
        table_->forget_rules();
}

void image_file::unload_table()
{
    table_.reset();
}

void image_file::count_hit(u64 sample_number)
{
    ++reference_.hits;
    last_hit_ = sample_number;
}

void image_file::offer_to_keeper_again()
{
    if (was_ever_opened())
        reference_.notes->is_needed = true;
}

file_reference image_file::for_keeper() const
{
    file_reference copy = reference_;
    if (is_parked_)
        copy.fd = nullptr;
    else if (is_removable() && holds_descriptor()) // park() would change the descriptor under the keeper
        copy.fd = hold_file(unique_fd(fcntl(fd(), F_DUPFD_CLOEXEC, 0)));
    return copy;
}

} // namespace op

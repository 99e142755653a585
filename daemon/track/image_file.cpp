#include "daemon/track/image_file.h"

#include "daemon/unwind/unwind_table.h"

namespace op {

image_file::image_file(u64 device, u64 inode, std::optional<archive_member> member)
    : device_(device), inode_(inode), reference_{.member = std::move(member)}
{
}

image_file::~image_file() = default;

bool image_file::is_unchanged(const struct stat& other) const
{
    // Unlike the modification time, the change time cannot be set back. Deleting the file moves it too.
    const bool is_deleted = other.st_nlink == 0;
    const bool has_same_change_time = nanoseconds(other.st_ctim) == nanoseconds(reference_.opened.st_ctim);
    return reference_.has_bytes_of(other) && (is_deleted || has_same_change_time);
}

void image_file::open(shared_file file, image found, bool is_removable)
{
    found_ = std::make_unique<image>(std::move(found));
    reference_.opened = file->status();
    reference_.file = hold_file(reference_.own_part_of(std::move(file)));
    reference_.notes = std::make_shared<file_notes>();
    reference_.is_removable = is_removable;
    is_closed_at_times_ = is_removable;
    awaits_opening_ = false;
}

void image_file::give_up(image found, bool is_worth_retrying)
{
    may_open_later_ = is_worth_retrying;
    found_ = std::make_unique<image>(std::move(found));
    awaits_opening_ = false;
}

bool image_file::reopen(shared_file file, bool is_removable)
{
    if (!reference_.has_bytes_of(file->status()))
        return false;
    reference_.file = hold_file(reference_.own_part_of(std::move(file)));
    if (table_)
        table_->set_file(opened());
    if (is_removable)
        reference_.is_removable = true;
    awaits_opening_ = false;
    return true;
}

void image_file::postpone()
{
    awaits_opening_ = false;
}

void image_file::close()
{
    if (table_)
        table_->set_file(nullptr);
    reference_.file = nullptr;
    is_closed_at_times_ = true;
}

unwind_table* image_file::table(const std::string& path, const std::shared_ptr<unwind_budget>& budget)
{
    if (!table_ && was_ever_opened())
        table_ = std::make_unique<unwind_table>(opened(), path, budget);
    return table_.get();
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

} // namespace op

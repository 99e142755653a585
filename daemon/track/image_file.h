#pragma once

#include "daemon/track/file_reference.h"
#include "libop/model/image.h"

namespace op {

class unwind_budget;
class unwind_table;

/// The file behind a mapped image: its descriptor, and the unwind table that reads through that descriptor.
/// Only the thread that drains the rings uses it; the image keeper gets a file_reference.
///
///     unopened --open()--> open --close()--> closed --reopen()--> open
///        `--give_up()--> failed
///
/// A file is closed when descriptors run short, or when it could keep a file system from being unmounted.
class image_file {
public:
    /// The device and inode are those of the mapping's record; 0 if it has none.
    image_file(u64 device, u64 inode, std::optional<archive_member> member = {});
    ~image_file();

    u64 device() const { return device_; }
    u64 inode() const { return inode_; }
    /// The image as the session is to store it. The image keeper adds a file's content later.
    const image& description(const image& as_mapped) const { return found_ ? *found_ : as_mapped; }

    // The descriptor.

    /// Whether it should be opened when it is next sampled.
    bool awaits_opening() const { return awaits_opening_; }
    bool was_ever_opened() const { return reference_.notes != nullptr; }
    /// Null unless it is open.
    const shared_file& opened() const { return reference_.file; }
    bool is_removable() const { return reference_.is_removable; }
    /// Whether it is closed at times, and so may not be at hand when an interval ends.
    bool is_closed_at_times() const { return is_closed_at_times_; }
    /// Whether the file with that status is this one, and has not been written since it was first opened.
    bool is_unchanged(const struct stat& other) const;

    /// `found` replaces what the mapping said about the image.
    void open(shared_file file, image found, bool is_removable);
    /// `found` says why there is no file.
    void give_up(image found, bool is_worth_retrying);
    /// Whether it could not be opened for a cause that may pass.
    bool may_open_later() const { return may_open_later_; }
    /// False, and nothing changes, unless it is still the same file.
    bool reopen(shared_file file, bool is_removable);
    /// An attempt to open it has failed. There is no other until await_opening().
    void postpone();
    void await_opening() { awaits_opening_ = true; }
    void close();

    // For the unwinder.

    /// Null if the file was never opened. The table outlasts the times at which the file is closed.
    unwind_table* table(const std::string& path, const std::shared_ptr<unwind_budget>& budget);

    // For the image keeper.

    /// A sample has a frame in this image. Samples are numbered in the order in which they come.
    void count_hit(u64 sample_number);
    u64 hits() const { return reference_.hits; }
    u64 last_hit() const { return last_hit_; }
    bool is_needed_by_keeper() const { return !was_ever_opened() || reference_.notes->is_needed; }
    /// Whether it was first seen in /proc, in a process that was running already.
    bool was_in_use_before() const { return was_in_use_before_; }
    void note_earlier_use() { was_in_use_before_ = true; }
    /// After a reset, the session has no copy of it any more.
    void offer_to_keeper_again();
    /// A copy keeps the file open, whatever happens to this object.
    const file_reference& for_keeper() const { return reference_; }

private:
    u64 device_, inode_;
    std::unique_ptr<const image> found_;
    file_reference reference_;
    bool awaits_opening_ = true;
    bool may_open_later_ = false;
    bool is_closed_at_times_ = false;
    bool was_in_use_before_ = false;
    std::unique_ptr<unwind_table> table_;
    u64 last_hit_ = 0;
};

} // namespace op

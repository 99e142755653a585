#pragma once

#include "daemon/track/file_reference.h"
#include "libop/model/image.h"

namespace op {

class unwind_table;

/// The file behind a mapped image: its descriptor, and the unwind table that reads through that descriptor.
/// Only the thread that drains the rings uses it; the image keeper gets a file_reference.
///
///     unopened --open()--> open --close()--> closed --reopen()--> open
///        |                   `----park()---> parked --reopen()--> open
///        `--give_up()--> failed
///
/// A file is closed when descriptors run short, or when it could keep a file system from being unmounted.
class image_file {
public:
    /// The device and inode are those of the mapping's record; 0 if it has none.
    image_file(u64 device, u64 inode);
    ~image_file();

    u64 device() const { return device_; }
    u64 inode() const { return inode_; }
    /// The image as the session is to store it. The image keeper adds a file's content later.
    const image& description(const image& as_mapped) const { return found_ ? *found_ : as_mapped; }

    // The descriptor.

    /// Whether it should be opened when it is next sampled.
    bool awaits_opening() const { return awaits_opening_; }
    bool was_ever_opened() const { return reference_.notes != nullptr; }
    /// Also true while it is parked.
    bool holds_descriptor() const { return reference_.is_open(); }
    /// -1 unless the file can be read now.
    int fd() const { return holds_descriptor() && !is_parked_ ? reference_.fd->get() : -1; }
    bool is_removable() const { return reference_.is_removable; }
    /// Whether it is closed at times, and so may not be at hand when an interval ends.
    bool is_closed_at_times() const { return is_closed_at_times_; }
    /// Whether that open file is this one, and has not been written since it was first opened.
    bool is_unchanged(int other) const;

    /// `found` replaces what the mapping said about the image.
    void open(unique_fd file, image found, bool is_removable);
    /// `found` says why there is no file.
    void give_up(image found);
    /// False, and nothing changes, unless it is still the same file.
    bool reopen(unique_fd file, bool is_removable);
    /// An attempt to open it has failed. There is no other until await_opening().
    void postpone();
    void await_opening() { awaits_opening_ = true; }
    void close();
    /// Like close(), but keeps a loaded unwind table. libelf knows the file by its descriptor's number, so
    /// that number is kept, and refers to `empty_file` meanwhile.
    void park(int empty_file);

    // For the unwinder.

    /// Loads the table unless `only_if_loaded`. Null if there is none now.
    unwind_table* table(const std::string& path, u64 pass, bool only_if_loaded);
    /// An estimate, in bytes; 0 if no table is loaded.
    u64 table_memory() const;
    u64 table_used_in_pass() const { return table_used_in_pass_; }
    void forget_rules();
    void unload_table();

    // For the image keeper.

    /// A sample has a frame in this image. Samples are numbered in the order in which they come.
    void count_hit(u64 sample_number);
    u64 hits() const { return reference_.hits; }
    u64 last_hit() const { return last_hit_; }
    bool is_needed_by_keeper() const { return !was_ever_opened() || reference_.notes->is_needed; }
    /// After a reset, the session has no copy of it any more.
    void offer_to_keeper_again();
    /// Its descriptor, if it has one, stays valid whatever happens to this object.
    file_reference for_keeper() const;

private:
    u64 device_, inode_;
    std::unique_ptr<const image> found_;
    file_reference reference_;
    bool awaits_opening_ = true;
    bool is_parked_ = false;
    bool is_closed_at_times_ = false;
    std::unique_ptr<unwind_table> table_;
    u64 table_used_in_pass_ = 0;
    bool table_was_used_parked_ = false; ///< it may have cached rules whose code it could not read
    u64 last_hit_ = 0;
};

} // namespace op

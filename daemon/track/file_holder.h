#pragma once

#include "daemon/track/live_image.h"
#include "daemon/track/mounts.h"

namespace op {

/// Decides how long images' files stay open. One on a file system that could be unmounted is open only while
/// the rings are drained. Any other stays open until descriptors run short. A file that was closed is opened
/// again when it is sampled, if the unwinder or the image keeper needs it.
class file_holder {
public:
    struct policy {
        size_t most_files = 512;
        bool unwinds = false;
        std::string session_dir;
    };
    file_holder(const system_view& system, const policy& how);

    bool is_full() const { return files_held() >= most_files_; }
    bool is_half_full() const { return files_held() >= most_files_ / 2; }
    /// Closes the files that were sampled longest ago. False if that makes no room.
    bool make_room();

    /// For an image's first opening. `task` has mapped the file.
    void hold(live_image& image, unique_fd file, i32 task);
    /// For a later one. The result is false, and nothing changes, unless the file is still the same.
    bool resume(live_image& image, unique_fd file);
    /// The file could not be opened now, and may be tried again in the next pass.
    void postpone(live_image& image);

    void end_pass();
    /// The session may have been reset, so the keeper has to see each file again.
    void begin_interval();

private:
    void release(live_image& image, bool keeps_unwind_table);

    size_t most_files_;
    bool unwinds_;
    mounts mounts_;
    unique_fd empty_file_;
    std::vector<std::weak_ptr<live_image>> all_;
    std::vector<std::weak_ptr<live_image>> due_; ///< at the end of this pass
    i64 next_wait_ = 0;
};

} // namespace op

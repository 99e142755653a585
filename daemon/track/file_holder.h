#pragma once

#include "daemon/track/live_image.h"

namespace op {

/// Decides how long images' files stay open. One on a file system that could be unmounted is open only while
/// the rings are drained. Any other stays open until descriptors run short. A file that was closed is opened
/// again when it is sampled, if the unwinder or the image keeper needs it.
class file_holder {
public:
    struct policy {
        size_t most_files = 512;
        bool unwinds = false;
        /// Whether the image keeper sees files while an interval is open. If it does not, none may be closed
        /// before the interval ends.
        bool keeper_sees_files_early = true;
    };
    explicit file_holder(const policy& how) : how_(how) {}

    bool is_full() const { return files_held() >= how_.most_files; }
    bool is_half_full() const { return files_held() >= how_.most_files / 2; }
    /// Closes the files that were sampled longest ago. False if that makes no room.
    bool make_room();

    /// For an image whose file has been opened for the first time.
    void watch(const live_image& image);
    /// At the end of this pass its file is closed, and may then be opened again.
    void release_after_pass(const live_image& image) { due_.push_back(image.weak_from_this()); }

    void end_pass();
    /// The session may have been reset, so the keeper has to see each file again.
    void begin_interval();

private:
    void reopen_if_needed(image_file& file) const;
    void wait_for_keeper();

    policy how_;
    std::vector<std::weak_ptr<const live_image>> watched_;
    std::vector<std::weak_ptr<const live_image>> due_; ///< at the end of this pass
    i64 next_wait_ = 0;                                ///< monotonic
};

} // namespace op

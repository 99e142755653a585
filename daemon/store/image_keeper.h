#pragma once

#include "daemon/attribute/live_image.h"
#include "libop/session/saved_files.h"

#include <deque>

namespace op {

/// Identifies sampled files by their content, and keeps those that may not be there for the report.
class image_keeper {
public:
    /// The system's own files are not copied, but up to `most_watched` are held open, and copied if they
    /// vanish.
    explicit image_keeper(size_t most_watched) : most_watched_(most_watched) {}

    /// Fills in the image's content, or its problem. A large file is copied once its hits pay for its size,
    /// or when it is `prominent` in an interval. One that could be overwritten needs only a few hits.
    void keep(image& described, const file_reference& file, saved_files* saved, bool prominent);
    void rescue_vanished(saved_files& saved);
    /// After a reset: no sample needs the watched files.
    void forget_watched() { watched_.clear(); }

private:
    struct identity {
        fingerprint content;
        u16 machine = 0;
        load_segments segments;
        bool is_program = false;
        std::string problem;
    };
    struct watched_file {
        u64 key;
        std::string path;
        file_reference file;
        bool is_public;
    };
    const identity& identify(const file_reference& file);

    size_t most_watched_;
    std::map<std::array<i64, 5>, identity> identities_; ///< by device, inode, size and times
    std::deque<watched_file> watched_;
};

} // namespace op

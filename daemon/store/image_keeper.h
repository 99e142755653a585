#pragma once

#include "daemon/store/file_inspection.h"
#include "libop/session/saved_files.h"

#include <deque>

namespace op {

/// Identifies sampled files by their content, and keeps those that may not be there for the report.
/// Only the store's thread uses it.
class image_keeper {
public:
    /// It holds up to `most_held` files open: the system's own, which are copied only if they vanish, and
    /// those that wait for room on the disk. Without `keeps_copies` it only identifies files.
    explicit image_keeper(size_t most_held, bool keeps_copies = true)
        : most_held_(most_held), keeps_copies_(keeps_copies)
    {
    }

    /// Fills in the image's content, or its problem. A large file is copied once its hits pay for its size,
    /// or when it is `prominent` in an interval. One that could be overwritten needs only a few hits.
    /// `saved` is null while the session cannot be opened.
    void keep(image& described, file_reference file, saved_files* saved, bool prominent);
    /// Copies the held files that have vanished, or that there was no room for.
    void copy_held(saved_files& saved);
    /// After a reset: no sample needs them.
    void forget_held() { held_.clear(); }

private:
    struct held_file {
        u64 key;
        std::string path;
        file_reference file;
        bool is_public;
        bool is_due; ///< its copy has failed, and is to be tried again
    };
    std::optional<file_identity> identify(const file_reference& file);
    void save(const image& described, const file_reference& file, saved_files* saved, bool prominent);
    void hold(held_file next);
    static bool settle(held_file& held, saved_files& saved);

    size_t most_held_;
    bool keeps_copies_;
    std::map<std::array<i64, 6>, file_identity> identities_; ///< by device, inode, size, times and member
    std::deque<held_file> held_;
};

} // namespace op

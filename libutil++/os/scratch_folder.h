#pragma once

#include "libutil++/os/folder.h"

namespace op {

/// A new, private folder in $TMPDIR or /tmp. A child process removes it when the object or this process ends,
/// by whatever signal. Create it while the process has only one thread.
class scratch_folder {
public:
    scratch_folder();
    scratch_folder(const scratch_folder&) = delete;
    scratch_folder& operator=(const scratch_folder&) = delete;
    ~scratch_folder();

    const folder& place() const { return place_; }

private:
    folder place_;
    unique_fd lifeline_; ///< a pipe to the child, which acts when that closes
    pid_t remover_ = -1;
};

} // namespace op

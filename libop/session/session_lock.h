#pragma once

#include "libutil++/os/folder.h"

#include <mutex>

/// The file `lock` of a session folder. The kernel releases the lock when its holder dies, so a file that is
/// left behind means nothing.
namespace op {

/// The pid of the process that holds a session folder's lock, if one does; 0 if it cannot be seen from here.
std::optional<pid_t> lock_holder(const std::string& session_dir);

class session_lock {
public:
    session_lock() = default;
    session_lock(const session_lock&) = delete;
    session_lock& operator=(const session_lock&) = delete;
    ~session_lock() { release(); }

    /// In place of the lock that it held so far. Throws if another process has it.
    void take(const folder& top);
    /// Whether the locked file is that folder's `lock`.
    bool is_in(const folder& top) const;
    /// Any thread may call this, also while another is stuck in take(). It writes nothing.
    void release();

private:
    std::mutex mutex_; ///< for replacing `file_`
    unique_fd file_;
};

} // namespace op

#pragma once

#include "libop/config/defaults.h"
#include "libutil++/os/folder.h"

namespace op {

inline constexpr const char* local_session_dir = "oprofile_data";

/// Whether a folder under samples/ was written by OProfile.
bool holds_oprofile_session(const std::string& path);

/// The pid of the process that holds a session folder's lock, if one does; 0 if it cannot be seen from here.
std::optional<pid_t> lock_holder(const std::string& session_dir);

/// Throws a usage error unless the name can be that of a saved session.
void check_session_name(const std::string& name);

/// A session folder that this process alone may change, for as long as the object lives.
class session_dir {
public:
    /// Creates what is missing. Throws if the folder is not writable or is locked.
    session_dir(const std::string& path, access_policy policy);
    session_dir(const session_dir&) = delete;
    session_dir& operator=(const session_dir&) = delete;
    ~session_dir();

    const folder& top() const { return top_; }
    const folder& samples() const { return samples_; }

    /// samples/current, ready to be written. A session of OProfile's there is first given another name.
    folder open_current() const;
    /// Deletes `current`.
    void reset() const;
    /// Renames `current`; throws if the name is taken.
    void save(const std::string& name) const;
    /// Renames `current` to `previous`, which it replaces.
    void rotate() const;
    /// Moves an OProfile session of that name out of the way.
    void spare_oprofile_session(const std::string& name) const;

private:
    void discard(const std::string& name) const;

    folder top_;
    unique_fd lock_;
    folder samples_;
};

} // namespace op

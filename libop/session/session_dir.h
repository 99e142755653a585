#pragma once

#include "libop/config/defaults.h"
#include "libop/session/session_lock.h"
#include "libop/session/session_owner.h"

namespace op {

inline constexpr const char* local_session_dir = "oprofile_data";

/// Whether a folder under samples/ was written by OProfile.
bool holds_oprofile_session(const std::string& path);

/// Throws a usage error unless the name can be that of a saved session.
void check_session_name(const std::string& name);

/// A session folder that this process alone may change, for as long as the object lives. One thread at a time
/// may use it. Nothing is deleted or renamed unless it is a session.
class session_dir {
public:
    /// Creates what is missing. Throws if the folder is not writable, is locked, or is not safe for root.
    session_dir(const std::string& path, access_policy policy, tenant who = tenant::command);
    session_dir(const session_dir&) = delete;
    session_dir& operator=(const session_dir&) = delete;
    /// Under sudo, a command gives its caller the folders that it has made among the caller's own.
    ~session_dir();

    const folder& top() const { return top_; }
    const folder& samples() const { return samples_; }

    /// False if the folder, its lock or `samples` has been removed, renamed or replaced.
    bool is_in_place() const;
    /// Makes those again where they were. Throws as the constructor does, and may be called again.
    void restore();
    /// For a process that must end without the destructor. Any thread may call it.
    void unlock() { lock_.release(); }

    /// samples/current, ready to be written. A session of OProfile's there is first given another name.
    folder open_current() const;
    /// Deletes `current`.
    void reset() const { discard("current"); }
    /// Renames `current`; throws if the name is taken.
    void save(const std::string& name) const;
    /// Renames `current` to `previous`, which it replaces.
    void rotate();
    /// These throw what open_current() and rotate() would because of the folders that are there.
    void check_that_it_can_append() const;
    void check_that_it_can_rotate() const;
    /// Deletes a session, unless it is OProfile's, which gets another name.
    void discard(const std::string& name) const;

private:
    folder enter();
    void remove_lock_file() const;
    void hand_over() const;
    void check_is_session(const std::string& name) const;
    void spare_oprofile_session(const std::string& name) const;

    tenant tenant_;
    bool top_is_new_; ///< this process has made it
    folder top_;
    std::string real_path_; ///< of `top_`, at the start
    session_lock lock_;
    std::optional<uid_t> heir_;     ///< who gets the folders at the end
    bool current_is_roots_ = false; ///< from before, so that it is not to be given away
    folder samples_;                ///< last, since enter() gives it
};

} // namespace op

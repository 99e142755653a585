#pragma once

#include "daemon/store/session_store.h"
#include "libop/session/session_dir.h"

namespace op {

/// The session that a running collector writes. It is made again if somebody removes or renames it, or the
/// folders above it. Only the store's thread uses it.
class live_session {
public:
    /// Makes the collector's other files in the session folder again, where they are missing. It may throw.
    using furnisher = std::function<void()>;
    struct plan {
        store_plan store;
        bool rotate = false; ///< the session that is there at first becomes `previous`
        furnisher furnish;
    };
    /// Touches no file. The folder must outlive this object.
    live_session(session_dir& place, plan how);

    session_store& store() { return store_; }
    /// Makes again what is missing. If it cannot, the store holds its samples back and throws the reason.
    void keep_in_place();
    /// The same, for a call once a second. It acts at the second call that finds something missing, so that
    /// it does not make an `rm -r` fail that is still at work.
    void look_after_place();
    /// These start a new session, and throw if they cannot.
    void reset();
    void save(const std::string& name);

private:
    folder open_current();
    bool is_in_place() const;
    void refuse_if_homeless() const;
    void furnish() const;

    session_dir& place_;
    bool must_rotate_;
    furnisher furnish_;
    std::optional<std::string> why_homeless_; ///< while the folder cannot be made again
    bool was_missing_ = false;                ///< at the last look
    session_store store_;
};

} // namespace op

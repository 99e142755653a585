#pragma once

#include "libop/model/interval_id.h"
#include "libutil++/base/error.h"
#include "libutil++/os/folder.h"

namespace op {

/// $STATE_DIRECTORY, as systemd sets it, or else opsuite/ in the user's folder for state.
std::string default_push_state_dir();

/// Remembers which intervals one server has taken, so that they are not sent again. If the
/// file is lost, old or damaged, more is sent than need be.
class sent_intervals {
public:
    /// If the folder cannot be written, this warns, and remembers only in memory.
    sent_intervals(const std::string& state_dir, const std::string& url);

    /// Waits until no other oppush has this state, and keeps it while the result lives.
    unique_fd lock() const;
    /// Reads the file again. It forgets everything if the server's identity is not the one that it was.
    void load(std::optional<u64> identity);

    bool has_all_of(const interval_ids& ids) const { return holds_intervals(ids_, ids); }
    bool has_some_of(const interval_ids& ids) const { return shares_intervals(ids_, ids); }
    /// Also writes the file.
    void add(const interval_ids& more);
    /// Counts how often it has forgotten everything.
    u64 generation() const { return generation_; }

private:
    void give_up_file(const error& cause);

    std::optional<folder> place_;
    std::string name_;
    u64 identity_ = 0;
    u64 generation_ = 0;
    interval_ids ids_; ///< none touch; the most recently extended comes last
};

} // namespace op

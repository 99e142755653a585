#pragma once

#include "daemon/remote/message.h"
#include "libop/session/remembered_places.h"
#include "libop/session/session_dir.h"
#include "libop/session/session_writer.h"
#include "libutil++/os/scratch_folder.h"

namespace op {

/// On the host: puts a run's intervals into the current session, each once, however often the board sends
/// them. The board is not trusted: its files only ever go to a scratch folder, and are read as any session
/// is.
class session_receiver {
public:
    struct plan {
        bool append = false; ///< otherwise a session of another run becomes the previous one
        u64 max_size = 0;
        remembered_places places;
    };
    /// The session is touched only when the first interval arrives. `place` must outlive this.
    session_receiver(session_dir& place, plan how);

    /// Before a new link sends the board's session from its start.
    void start_over();
    void take_piece(const message& piece);
    void take_manifest(const message& sent);
    /// Warns of damage that the last manifest has left.
    void finish() const;

    u64 samples() const { return samples_; }
    const counters& trouble() const { return trouble_; }
    /// The sampled programs and libraries, by content key.
    const std::map<u64, image>& files() const { return files_; }
    /// Null if no interval has arrived.
    saved_files* saved() { return writer_ ? &writer_->saved() : nullptr; }

private:
    void store(const recording_info& info, const interval& next);
    void open_session(const recording_info& info, const interval_ids& first_ids);

    session_dir& place_;
    plan how_;
    scratch_folder scratch_;
    u64 staged_bytes_ = 0;
    std::vector<segment_entry> read_segments_;
    strings damage_;
    std::optional<session_writer> writer_;
    interval_ids stored_ids_; ///< in the session
    interval_ids seen_ids_;   ///< by this object
    u64 samples_ = 0;
    counters trouble_;
    std::map<u64, image> files_;
};

} // namespace op

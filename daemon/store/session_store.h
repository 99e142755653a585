#pragma once

#include "daemon/count/interval_builder.h"
#include "daemon/store/image_keeper.h"
#include "daemon/store/recent_history.h"
#include "daemon/store/write_backlog.h"
#include "libop/session/session_writer.h"

namespace op {

struct store_plan {
    recording_info info;
    u64 max_size = 0;
    size_t most_watched_files = 0;
    // As in `settings`. With a write interval, the store spares the flash, and keeps the history in memory.
    i64 write_interval = 0, history = 0;
    bool is_sent_on = false; ///< as in `collection_request`
};

/// Takes finished intervals to the disk. It spares the disk while the machine is idle, and holds intervals
/// back, in bounded memory, while the disk is full. Only the store's thread uses it.
class session_store {
public:
    /// `open` gives the session's folder. It is called when that is first needed, and again until it works.
    session_store(std::function<folder()> open, store_plan how);

    /// Keeps a file as soon as it is sampled, before anything can overwrite it.
    void notice(image described, const file_reference& file, bool prominent);
    /// Unless `force` is set, an idle interval may wait, and any other for the write interval. Throws if it
    /// cannot write; nothing is lost by that.
    void store(finished_samples finished, time_span span, bool force);
    /// Only if it spares the flash. See recent_history.
    void write_history_to(const folder& session) const { history_.write_to(session, noted_info()); }
    /// Lets go of the folder, and forgets what is waiting.
    void close();
    /// Lets go of the folder, which has been taken away. What is waiting goes to the next one.
    void let_go();
    /// True while there is none.
    bool folder_is_in_place(const folder& samples, const std::string& name) const
    {
        return !writer_ || writer_->is_in_place(samples, name);
    }
    /// Throws if the session cannot be opened.
    session_writer& writer();
    void add_note(const std::string& note) { notes_.insert(note); }

private:
    bool is_idle(const interval& one) const;
    bool may_wait() const;
    void keep_files(finished_samples& finished);
    void hold(interval next);
    void hold_for_write_interval(interval next);
    void write_waiting();
    recording_info noted_info() const;
    saved_files* saved_if_open();

    std::function<folder()> open_;
    std::set<std::string> notes_;
    recording_info info_;
    u64 max_size_;
    bool is_sent_on_;
    std::optional<session_writer> writer_;
    image_keeper keeper_;
    std::vector<interval> waiting_;
    bool last_waiting_is_idle_ = false;
    bool busy_time_waits_ = false;
    bool has_written_ = false;

    // These are for sparing the flash.
    const bool spares_flash_;
    write_backlog backlog_;
    recent_history history_;
    interval_id next_id_{new_run()};           ///< an interval has the same one in a snapshot and on the disk
    std::optional<std::string> write_problem_; ///< of the last try
};

} // namespace op

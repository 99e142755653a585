#pragma once

#include "daemon/count/interval_builder.h"
#include "daemon/store/image_keeper.h"
#include "libop/session/session_writer.h"

namespace op {

/// Takes finished intervals to the disk. It spares the disk while the machine is idle, and holds intervals
/// back, in bounded memory, while the disk is full. Only the store's thread uses it.
class session_store {
public:
    /// `open` gives the session's folder. It is called when that is first needed, and again until it works.
    session_store(std::function<folder()> open, recording_info info, u64 max_size, size_t most_watched_files);

    /// Keeps a file as soon as it is sampled, before anything can overwrite it.
    void notice(image described, const file_reference& file, bool prominent);
    /// Unless `force` is set, an idle interval may wait. Throws if it cannot write; nothing is lost by that.
    void store(finished_samples finished, time_span span, bool force);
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
    void hold(interval next, bool idle);
    saved_files* saved_if_open();

    std::function<folder()> open_;
    std::set<std::string> notes_;
    recording_info info_;
    u64 max_size_;
    std::optional<session_writer> writer_;
    image_keeper keeper_;
    std::vector<interval> waiting_;
    bool last_waiting_is_idle_ = false;
    bool has_written_ = false;
};

} // namespace op

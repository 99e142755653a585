#pragma once

#include "daemon/run/collector.h"
#include "daemon/store/live_session.h"
#include "daemon/store/worker.h"

#include <atomic>

namespace op {

/// Who may read a session that is recorded with these settings. Throws if the group does not exist.
access_policy policy_for(const settings& s, bool system_wide);

/// A collector whose intervals go to a session. Its methods are for the thread that drains the rings. It has
/// a second thread, the store's, which hashes and copies binaries and writes the session. Nothing here
/// waits for the disk, except write_to() and finish().
class recorder {
public:
    /// Touches no session yet, so a refusal by the kernel changes nothing.
    explicit recorder(const collection_request& request);

    /// Call once, before sampling. The folder must outlive the recorder, and is the store's thread's until
    /// finish(). If it is removed, it is made again within a few seconds, or at the next commit.
    void write_to(session_dir& place, live_session::furnisher furnish);
    /// The same for a command that is already running, whose mappings cannot wait for a slow disk.
    /// With `rotate`, the session that is there becomes `previous`. A failure shows in finish().
    void write_lazily_to(session_dir& place, bool rotate);
    void start();
    void stop();
    bool is_sampling() const { return sampling_; }
    collector& source() { return collector_; }

    /// Counts for a moment, and commits when an interval is over. False if none of `others` needs a look.
    bool step(std::span<const int> others);

    /// The text of an error; nothing on success.
    using outcome = std::optional<std::string>;
    /// Called on the store's thread, or at once if that is too far behind to take the request.
    using completion = std::function<void(const outcome& problem)>;
    void flush(completion done);
    void reset(completion done);
    void save(const std::string& name, completion done);
    /// Writes the history that is in memory, up to this moment, as a session into an empty folder. If none is
    /// kept, it flushes.
    void snapshot(const std::string& path, completion done);
    /// Makes the session folder again now, if it is missing.
    void restore(completion done);
    /// Ends the sampling, flushes and waits; throws if the samples cannot be written. `usage` is that of a
    /// command which has ended. `gives_up` is asked many times a second. Once it says yes, the session folder
    /// is unlocked and the result is a problem. The process must then end at once, without destructors.
    [[nodiscard]] outcome finish(std::optional<cpu_usage> usage, const std::function<bool()>& gives_up);

    // By how long the write at hand has been waiting for the disk.
    bool is_stalled() { return worker_.time_in_job() >= 3 * second; }
    bool stall_is_worth_a_warning() { return worker_.time_in_job() >= 10 * second; }
    bool is_hung() { return worker_.time_in_job() >= 30 * second; }
    std::string describe_stall();
    /// Of the last commit.
    outcome write_problem();
    counters trouble() const { return trouble_; }
    u64 samples_taken() const { return samples_taken_; }

private:
    /// What the store's thread is to do with an interval.
    struct commit_job {
        bool force = true;          ///< even if it is idle
        std::function<void()> then; ///< whether or not it could be stored
        completion done;
        std::optional<time_span> span; ///< if the interval has been ended already
    };
    void prepare_session(session_dir& place, bool rotate, live_session::furnisher furnish);
    time_span end_interval();
    void commit(finished_samples taken, commit_job job);
    void commit_on_request(commit_job job);
    bool has_too_many_commits();
    void count_as_unstored(const finished_samples& taken);
    void watch_store();
    void on_file_sampled(const image& described, const file_reference& file, bool is_prominent);
    // On the store's thread.
    void store_interval(finished_samples taken, time_span span, bool force);
    void note_write_problem(const outcome& problem, bool is_reported_elsewhere);

    // The draining thread's.
    const settings chosen_;
    const bool is_sent_on_;
    collector collector_;
    bool sampling_ = false;
    i64 interval_start_ = 0, next_watch_ = 0; ///< monotonic
    i64 last_end_ = 0;                        ///< wall-clock
    counters trouble_;
    counters unsent_trouble_; ///< of samples that there was no room for; it goes with the next commit
    u64 samples_taken_ = 0;
    session_dir* place_ = nullptr; ///< only to unlock it
    bool stall_is_logged_ = false;

    // Both threads'.
    std::atomic<int> commits_under_way_{0};
    std::mutex problem_mutex_;
    outcome problem_;

    // The store's thread's, once write_to() has returned.
    std::optional<live_session> session_;

    worker worker_; ///< the store's thread; it is last, so that it ends first
};

} // namespace op

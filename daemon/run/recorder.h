#pragma once

#include "daemon/run/collector.h"
#include "daemon/store/session_store.h"
#include "daemon/store/worker.h"
#include "libop/session/session_dir.h"

#include <atomic>

namespace op {

/// Who may read a session that is recorded with these settings. Throws if the group does not exist.
access_policy policy_for(const settings& s, bool system_wide);

/// A collector whose intervals go to a session. Its methods are for the thread that drains the rings. It has
/// a second thread, the store's, which hashes and copies binaries and writes the session.
class recorder {
public:
    /// Touches no session yet, so a refusal by the kernel changes nothing.
    explicit recorder(const collection_request& request);

    /// Call once, before sampling. The folder must outlive the recorder.
    void write_to(session_dir& place);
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
    /// Called on the store's thread.
    using completion = std::function<void(const outcome& problem)>;
    void flush(completion done);
    void reset(completion done);
    void save(const std::string& name, completion done);
    /// Ends the sampling, flushes and waits; throws if the samples cannot be written. `usage` is that of a
    /// command which has ended.
    void finish(std::optional<cpu_usage> usage = std::nullopt);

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
    };
    time_span end_interval();
    void commit(finished_samples taken, commit_job job);
    void on_file_sampled(const image& described, const file_reference& file, bool is_prominent);
    // On the store's thread.
    void store_interval(finished_samples taken, time_span span, bool force);
    void note_write_problem(const outcome& problem, bool is_reported_elsewhere);

    // The draining thread's.
    const settings chosen_;
    collector collector_;
    bool sampling_ = false;
    i64 interval_start_ = 0, next_size_check_ = 0; ///< monotonic
    i64 last_end_ = 0;                             ///< wall-clock
    counters trouble_;
    u64 samples_taken_ = 0;

    // Both threads'.
    std::atomic<int> commits_under_way_{0};
    std::mutex problem_mutex_;
    outcome problem_;

    // The store's thread's, once write_to() has returned.
    session_dir* place_ = nullptr;
    std::optional<session_store> store_;

    worker worker_; ///< the store's thread; it is last, so that it ends first
};

} // namespace op

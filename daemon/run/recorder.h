#pragma once

#include "daemon/run/collector.h"
#include "daemon/store/session_store.h"
#include "daemon/store/worker.h"
#include "libop/session/session_dir.h"

#include <atomic>

namespace op {

/// Who may read a session that is recorded with these settings. Throws if the group does not exist.
access_policy policy_for(const settings& s, bool system_wide);

/// A collector whose intervals go to a session.
class recorder {
public:
    /// Touches no session yet, so a refusal by the kernel changes nothing.
    explicit recorder(const collection_request& request);

    /// Call once, before sampling. The folder must outlive the recorder.
    void write_to(const session_dir& place);
    /// The same for a command that is already running, whose mappings cannot wait for a slow disk.
    /// With `rotate`, the session that is there becomes `previous`. A failure shows in finish().
    void write_lazily_to(const session_dir& place, bool rotate);
    void start();
    void stop();
    bool is_sampling() const { return sampling_; }
    collector& source() { return collector_; }

    /// Counts for a moment, and commits when an interval is over. False if none of `others` needs a look.
    bool step(std::span<const int> others);

    /// Called on another thread, with an empty text on success.
    using completion = std::function<void(const std::string& problem)>;
    void flush(completion done);
    void reset(completion done);
    void save(const std::string& name, completion done);
    /// Ends the sampling, flushes and waits; throws if the samples cannot be written. `usage` is that of a
    /// command which has ended.
    void finish(std::optional<cpu_usage> usage = std::nullopt);

    /// Why the last commit failed; empty if it did not.
    std::string write_problem();
    counters trouble() const { return trouble_; }
    u64 samples_taken() const { return samples_taken_; }

private:
    void commit(finished_samples taken, bool force, std::function<void()> then, completion done);

    const settings chosen_;
    collector collector_;
    const session_dir* place_ = nullptr;
    bool sampling_ = false;
    i64 interval_start_ = 0, next_size_check_ = 0; ///< monotonic
    i64 last_end_ = 0;                             ///< wall-clock
    counters trouble_;
    u64 samples_taken_ = 0;
    std::atomic<int> commits_under_way_{0};
    std::mutex problem_mutex_;
    std::string problem_;

    std::optional<session_store> store_; ///< the worker's
    worker worker_;
};

} // namespace op

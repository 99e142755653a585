#pragma once

#include "daemon/system/program_file.h"

#include <atomic>

namespace op {

/// An amount that all processes' JIT data draw on. The first half goes to whoever asks. The second half is
/// only for those that hold less than an equal part of the first, so that none can starve the others. Any
/// thread may use it.
class shared_quota {
public:
    struct limits {
        size_t each;
        size_t total;
    };
    explicit shared_quota(limits most) : most_(most) {}
    size_t total() const { return total_; }

private:
    friend class quota_share;
    limits most_;
    std::atomic<size_t> total_{0};
    std::atomic<size_t> holders_{0};
};

/// What one process holds of a quota. It is given back with this object.
class quota_share {
public:
    quota_share() = default;
    explicit quota_share(std::shared_ptr<shared_quota> quota) : quota_(std::move(quota)) {}
    quota_share(quota_share&& other) noexcept { *this = std::move(other); }
    quota_share& operator=(quota_share&& other) noexcept;
    ~quota_share() { set(0); }

    size_t held() const { return held_; }
    /// The most that it may hold now. This falls as others take more.
    size_t allowance() const;
    void set(size_t amount);
    /// False, and nothing changes, if that would pass the allowance.
    bool try_add(size_t more);
    /// Lets go of the quota without giving anything back to it.
    void leave();

private:
    std::shared_ptr<shared_quota> quota_;
    size_t held_ = 0;
};

/// doc/jit.md states these.
struct jit_limits {
    shared_quota::limits indexed_ranges{16384, 131072};
    shared_quota::limits sampled_functions{8192, 65536};
    shared_quota::limits unnamed_addresses{65536, 262144};
    shared_quota::limits late_frames{131072, 524288};
    /// These two are in bytes, and for one interval.
    shared_quota::limits names{8 << 20, 16 << 20};
    shared_quota::limits lines_and_code{6 << 20, 12 << 20};
    /// For stacks: a second index, and the bytes of cached rules.
    shared_quota::limits unwound_ranges{8192, 65536};
    shared_quota::limits unwind_rules{2 << 20, 8 << 20};
    size_t open_files = most_open_jit_files();
    /// What one file call may do, in units of about the work to parse a line.
    u64 work_of_a_call = 100'000;

    static size_t most_open_jit_files();
};

/// What the JIT data of all processes may hold together. Any thread may use it.
class jit_budget : public std::enable_shared_from_this<jit_budget> {
public:
    explicit jit_budget(const jit_limits& most = {}) : limits(most) {}

    /// The same file, which counts as open until its last user drops it. Null if too many are open. One that
    /// `can_be_reopened` leaves half of the descriptors to the others.
    shared_file keep_open(shared_file file, bool can_be_reopened);

    const jit_limits limits;
    const std::shared_ptr<shared_quota> indexed_ranges =
        std::make_shared<shared_quota>(limits.indexed_ranges);
    const std::shared_ptr<shared_quota> sampled_functions =
        std::make_shared<shared_quota>(limits.sampled_functions);
    const std::shared_ptr<shared_quota> unnamed_addresses =
        std::make_shared<shared_quota>(limits.unnamed_addresses);
    const std::shared_ptr<shared_quota> late_frames = std::make_shared<shared_quota>(limits.late_frames);
    const std::shared_ptr<shared_quota> unwound_ranges =
        std::make_shared<shared_quota>(limits.unwound_ranges);
    const std::shared_ptr<shared_quota> unwind_rules = std::make_shared<shared_quota>(limits.unwind_rules);

private:
    std::atomic<size_t> open_files_{0};
};

/// What the sampled functions of one interval may take. Nothing is given back, since the interval keeps them.
struct jit_interval {
    u64 number = 0;
    std::shared_ptr<shared_quota> names, lines_and_code;

    jit_interval() = default;
    jit_interval(u64 interval_number, const jit_limits& most)
        : number(interval_number), names(std::make_shared<shared_quota>(most.names)),
          lines_and_code(std::make_shared<shared_quota>(most.lines_and_code))
    {
    }
};

} // namespace op

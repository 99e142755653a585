#pragma once

#include "daemon/system_view.h"

#include <array>

namespace op {

struct count_row {
    std::string name;
    i32 unit = -1; ///< the CPU or the task, where those are kept apart
    u64 count = 0;
    double percent_counted = 100;
};

/// Events that are counted, and not sampled.
class counter_set {
public:
    struct plan {
        strings events;
        std::vector<i32> pids, threads, cpus;
        bool starts_at_exec = false;
        bool separate = false;
    };
    counter_set(const plan& wanted, system_view system);

    /// Since the last call, scaled up where events had to share counters.
    std::vector<count_row> take();
    /// Whether every task that was named has ended, even if nobody has waited for it.
    bool tasks_ended() const;

private:
    struct open_counter {
        size_t row;
        unique_fd fd;
        std::array<u64, 3> last{}; ///< the count, the time enabled, the time running
    };
    system_view system_;
    std::vector<i32> tasks_;
    std::vector<count_row> rows_;
    std::vector<open_counter> counters_;
};

} // namespace op

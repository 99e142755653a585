#pragma once

#include "libop/model/event.h"

namespace op {

/// One call of ocount.
struct count_request {
    strings events; ///< as typed; with no probes either, none means cycles or else cpu-clock
    std::vector<probe> probes;

    // What is counted. At most one of these is set; with none, the whole system is.
    strings command;
    std::vector<i32> pids;
    std::vector<i32> threads;
    std::vector<i32> cpus;

    bool separate_cpu = false;
    bool separate_thread = false;
    i64 interval = 0; ///< the length of a round, in nanoseconds; 0 for a single round until the end
    u64 rounds = 0;   ///< 0 for no limit
    bool brief = false;
    std::string output_file; ///< empty for stdout

    /// Whether there is a row for each CPU or thread.
    bool separates_units() const { return separate_cpu || separate_thread; }
};

/// Counts events and calls, and prints them. Returns the command's exit status.
int run_ocount(const count_request& request);

} // namespace op

#pragma once

#include "libop/model/event.h"

namespace op {

struct count_request {
    strings events;
    std::vector<probe> probes;
    strings command;
    std::vector<i32> pids, threads, cpus; ///< with none of these four, the whole system
    bool separate_cpu = false, separate_thread = false;
    i64 interval = 0;
    u64 rounds = 0; ///< 0 for no limit
    bool brief = false;
    std::string output_file;
};

/// Counts events and calls, and prints them. Returns the command's status.
int run_ocount(const count_request& request);

} // namespace op

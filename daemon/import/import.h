#pragma once

#include "libutil++/base/text.h"

namespace op {

struct import_request {
    strings inputs; ///< "-" for standard input
    std::string session_dir, kallsyms, root;
    bool separate_cpu = false, separate_thread = false, separate_cgroup = false;
};

/// Replays perf's recordings through the collector's pipeline into samples/current, and tells stderr of
/// whatever it leaves out or guesses. On failure nothing has changed.
void import_perf_data(const import_request& request);

/// OProfile's opimport: rewrites one of its sample files in the local layout. False if it has that already.
bool convert_sample_file(const std::string& input, const std::string& output, bool force);

} // namespace op

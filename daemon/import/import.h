#pragma once

#include "libop/model/labels.h"
#include "libutil++/base/text.h"

namespace op {

struct import_request {
    strings inputs; ///< the paths of perf's recordings; "-" for standard input
    std::string session_dir;
    std::string kallsyms; ///< the path of a copy of the recording machine's /proc/kallsyms; may be empty
    std::string root;     ///< the top of the recording machine's file system; empty for this machine's
    bool separate_cpu = false;
    bool separate_thread = false;
    bool separate_cgroup = false;
    label_set labels; ///< for all samples
};

/// Replays perf's recordings through the collector's pipeline into samples/current, and warns of whatever it
/// leaves out or guesses. If it throws, nothing has changed.
void import_perf_data(const import_request& request);

/// What OProfile's opimport does: rewrites one of its sample files in the local layout. Returns false, and
/// writes nothing, if the file has that layout already and `force` is not set.
bool convert_sample_file(const std::string& input_path, const std::string& output_path, bool force);

} // namespace op

#pragma once

#include "libpp/profile/profile.h"

/// What stands above a report's rows. All text is safe to print.
namespace op {

/// Of the recordings whose samples are selected, the first on each model of CPU.
std::vector<const recording_info*> distinct_cpus(const profile& sampled);

/// A line for each CPU model, each period of each event, and each class; the time covered; the
/// waiting time; and the collector's notes.
strings header_lines(const profile& sampled);

/// Each class's column title: "cpu:0", "tid:7" or "EVENT:COUNT". Throws if the classes differ in more than
/// one way, since text has only one row of titles.
strings class_labels(const profile& sampled);

} // namespace op

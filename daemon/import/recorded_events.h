#pragma once

#include "daemon/import/survey.h"

namespace op {

/// A recording's events, as a session describes them.
struct session_events {
    std::vector<event> distinct;
    /// For each event of perf's header, its index in `distinct`. No two events that have samples share one.
    std::vector<u32> number_of;
};
session_events describe_events(const surveyed_recording& recording);

} // namespace op

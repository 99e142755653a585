#pragma once

#include "libop/session/session_reader.h"

namespace op {

/// A thread is idle if it slept for more than this share of its time.
constexpr int idle_thread_percent = 99;

/// For each context, whether it is the sleep of idle threads in a system-wide recording. Such sleep would
/// drown all else there. Threads of one name in one program are judged together, by all of their samples
/// but the waits whose state is unknown. `wall_contexts` is from wall_contexts_of().
std::vector<bool> find_idle_sleep(const session_contents& data, const std::vector<bool>& wall_contexts);

} // namespace op

#pragma once

#include "libpp/commands/report_source.h"
#include "libutil++/os/process.h"

/// What --follow and --top share: they poll a session while a collector writes it.
namespace op {

constexpr i64 session_poll_period = 250 * millisecond;

/// Waits until it is time to look at the session again. True if one of the signals came first.
bool wait_for_next_poll(const signal_pipe& signals);

/// The last interval, or as many as it takes to cover `period`, but none from before the clock was set back.
std::vector<time_span> latest_intervals(const std::vector<time_span>& all, i64 period);

/// The source's intervals; none for the moment in which opcontrol --reset has taken the session away.
std::vector<time_span> intervals_now(const report_source& source);

} // namespace op

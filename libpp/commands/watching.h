#pragma once

#include "libpp/commands/report_source.h"
#include "libutil++/os/process.h"

/// What --follow and --top share: they poll a session while a collector writes it.
namespace op {

enum class wake_reason : u8 { timeout, resize, quit };

/// Waits until it is time to look at the session again. SIGWINCH gives `resize`. Any other of the signals
/// gives `quit`, as do the key q and the end of the input on `keyboard_fd`, which may be -1.
wake_reason wait_for_next_poll(const signal_pipe& signals, int keyboard_fd);

/// The source's intervals; none for the moment in which opcontrol --reset has taken the session away.
std::vector<time_span> intervals_now(const report_source& source);

} // namespace op

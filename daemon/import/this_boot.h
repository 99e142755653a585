#pragma once

#include "daemon/import/survey.h"

/// Evidence on whether, and when, a recording was made on this machine since it was last booted.
namespace op {

/// When a recording's last record was written, on the wall clock.
struct end_window {
    i64 by_clock = 0; ///< now, less the record's age on perf's clock
    i64 drift = 0;    ///< how far the two clocks may have drifted apart, since NTP steers only the wall clock
    i64 suspended = 0; ///< all the time that the machine has spent in suspend, where perf's clock stops

    i64 earliest() const { return by_clock - drift - suspended; }
    i64 latest() const { return by_clock + drift; }
};

/// The window that holds if the recording is of this boot. Nothing if it cannot be, or if perf's clock cannot
/// be read.
std::optional<end_window> end_in_this_boot(const surveyed_recording& recording);

/// Proof for this boot: the recording mapped a file here that was created after the boot, and before the
/// mapping.
bool maps_a_file_of_this_boot(const recording_survey& survey, const end_window& end);

/// Proof against this boot: KASLR has put the running kernel at another address.
bool has_kernel_of_another_boot(const recording_survey& survey);

} // namespace op

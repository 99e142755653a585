#pragma once

#include "libpp/profile/profile.h"

/// The lines of a report's header that describe its events. They are not yet safe to print.
namespace op {

/// What was counted or measured: a line for each period of each event.
void add_event_lines(const profile& sampled, strings& lines);
/// The waiting time, its share without a stack, and what idle threads leave out. Nothing without waits.
void add_waiting_lines(const profile& sampled, strings& lines);
/// For each event whose percentages do not follow from the numbers of samples that are shown, the reason.
void add_weighting_lines(const profile& sampled, strings& lines);

} // namespace op

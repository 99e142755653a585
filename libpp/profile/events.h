#pragma once

#include "libpp/profile/profile.h"

/// What the writers need to know about a profile's events.
namespace op {

/// Whether a timer takes the samples: cpu-clock, task-clock, or OProfile's TIMER.
bool is_timer(const event& counted);
/// Whether counting its samples would give other shares than adding up their values.
bool weighs_unequally(const event& counted);

/// A figure that is proportional to the value: the count, if all samples of the event have one period
/// and reports show their number.
u64 weight_of(const report_event& counted, const tally& amount);
/// The sum of the classes' weights, by which rows are ranked. The values of a clock would drown another
/// event's.
u64 total_weight(const profile& sampled, const tallies& counts);

/// Whether rows are ranked by their time in all classes, and not by the first class.
bool ranks_by_time(const profile& sampled);
/// The sum of the classes that are shown as time.
u64 total_time(const profile& sampled, const tallies& counts);
/// Summed over CPUs and threads. Times are summed over their events too.
u64 value_of_first_event(const profile& sampled, const tallies& counts);

bool has_several_events(const profile& sampled);
/// For a profile with several events, the terms that would select one: "count:1000 or count:2000".
std::string terms_for_one_event(const profile& sampled);

} // namespace op

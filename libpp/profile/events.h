#pragma once

#include "libpp/profile/profile.h"

/// What the writers need to know about a profile's events.
namespace op {

/// Whether a timer takes the samples: cpu-clock, task-clock, or OProfile's TIMER.
bool is_timer(const event& e);
/// Whether the event's unit is the nanosecond.
bool counts_time(const event& e);
/// Whether counting its samples would give other shares than adding up their weights.
bool weighs_unequally(const event& e);

bool has_several_events(const profile& p);
/// For a profile with several events, the terms that would select one: "count:1000 or count:2000".
std::string terms_for_one_event(const profile& p);

} // namespace op

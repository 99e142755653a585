#pragma once

#include "libutil++/base/text.h"

namespace op {

constexpr size_t most_events = 24;

/// In nanoseconds. A sampler whose period is a round time falls into step with any loop that runs by the
/// clock, and always meets it in one phase. This one spreads its samples evenly over loops of 0.1 to 20 ms.
constexpr u64 default_clock_period = 1'019'835;

/// What was sampled.
struct event {
    std::string name;
    std::string description;
    u64 count = 0; ///< events between samples; for a weighted event, samples a second
    u64 unit_mask = 0;
    std::string mask_name;
    bool kernel = true;
    bool user = true;
    bool weighted = false; ///< the period varied, so each sample carries its own

    auto operator<=>(const event&) const = default;
};

/// Parses NAME:COUNT[:UNITMASK[:KERNEL[:USER]]], without COUNT if `with_count` is false.
/// The name is not looked up here.
event parse_event(std::string_view text, bool with_count = true);
/// Adds the events of a list. The commas in PMU/FIELD=1,FIELD=2/ do not separate events.
void append_events(strings& specs, std::string_view list);
std::string five_fields(const event& e);

/// Event names ignore case, and '-' equals '_'.
std::string folded_event_name(std::string_view name);

/// A function whose calls are counted, as a front end resolved it.
struct probe {
    std::string label; ///< as the user typed it
    std::string path;
    file_offset offset;
};

} // namespace op

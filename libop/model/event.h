#pragma once

#include "libop/model/count_table.h"
#include "libutil++/base/text.h"

namespace op {

constexpr size_t most_events = 24;

/// In nanoseconds. A sampler whose period is a round time falls into step with any loop that runs by the
/// clock, and always meets it in one phase. This one spreads its samples evenly over loops of 0.1 to 20 ms.
constexpr u64 default_clock_period = 1'019'835;

/// The time that threads spend off the CPU. A sample is one wait, or the part of one that lies in an
/// interval.
inline constexpr std::string_view off_cpu_event_name = "off-cpu";
/// The time in interrupt handlers and softirqs. A sample is one run of a handler.
inline constexpr std::string_view irq_time_event_name = "irq-time";

/// What a sample's value measures. The values are stored in sessions.
enum class value_unit : u8 { events = 0, nanoseconds = 1, bytes = 2 };

/// "events", "ns" or "bytes", as CSV and JSON show it.
const char* name_of(value_unit unit);

/// What was sampled.
struct event {
    std::string name;
    std::string description;
    u64 count = 0; ///< the period: events between samples. For a weighted event, samples a second or 0
    u64 unit_mask = 0;
    std::string mask_name;
    bool kernel = true;
    bool user = true;
    bool weighted = false; ///< the period varied, so each sample carries its own value
    value_unit unit = value_unit::events;

    auto operator<=>(const event&) const = default;

    /// Whether no period lies between its samples, so that their number is exact.
    bool has_every_occurrence() const { return count == (weighted ? 0 : 1); }
    /// So many samples of an event that is not weighted. OProfile's TIMER has no period, and counts ticks.
    tally tally_of(u64 samples) const { return {samples, samples * std::max<u64>(count, 1)}; }
};

/// Nanoseconds for the kernel's clocks, waiting time and interrupt time, otherwise events.
value_unit unit_by_name(std::string_view event_name);

/// Parses NAME:COUNT[:UNITMASK[:KERNEL[:USER]]], without COUNT if `with_count` is false.
/// A tracepoint's NAME has a colon of its own, and its COUNT is 1 by default. The name is not looked up here.
event parse_event(std::string_view text, bool with_count = true);
/// Adds the events of a list. The commas in PMU/FIELD=1,FIELD=2/ do not separate events.
void append_events(strings& specs, std::string_view list);
/// The form that parse_event() reads, with all its fields.
std::string five_fields(const event& e);

/// Whether it has the form SUBSYSTEM:NAME.
bool is_tracepoint_name(std::string_view name);
/// Whether it is off-cpu or irq-time, which are measured from start to end and so have no count.
bool is_measured_time(std::string_view name);

/// Event names ignore case, and '-' equals '_'.
std::string folded_event_name(std::string_view name);

/// A function whose calls are counted through a uprobe or a kprobe, as a front end resolved it.
struct probe {
    std::string label; ///< as the user typed it
    std::string path;
    file_offset offset;
    std::string kernel_function; ///< for a kprobe, which has no path and no offset
};

/// Nothing unless the text is kernel:SYMBOL.
std::optional<probe> parse_kernel_probe(const std::string& text);

} // namespace op

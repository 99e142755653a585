#pragma once

#include "daemon/events/pmu_map.h"
#include "daemon/source/pmu_trial.h"
#include "libpp/output/event_help.h"

/// What ophelp finds out about the events that this user can have on this machine.
namespace op {

const pmu_map& own_pmus();
/// The trial keeps the CPUs busy for a moment, so it is made only for an answer that depends on it.
const pmu_verdict& own_pmu_verdict();

/// Why this user cannot sample the event on any CPU. Nothing if the user can.
std::optional<std::string> obstacle_to(encoded_event wanted);
/// The same for off-cpu or irq-time. A plain user can have off-cpu in part.
std::optional<std::string> obstacle_to_measuring(std::string_view name);

/// Those that can be sampled here, or all that libpfm4 knows of another type of CPU; without tracepoints.
std::vector<event_help> available_events(const std::string& cpu_type);
/// There are thousands, which on a terminal would push the other events out of sight.
void add_or_mention_tracepoints(std::vector<event_help>& list);
/// Those that match, with their fields, since those are what --weight takes. Throws if there is none.
std::vector<event_help> describe_tracepoints(const std::string& pattern);

} // namespace op

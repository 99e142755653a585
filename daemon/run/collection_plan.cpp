#include "daemon/run/collection_plan.h"

#include "daemon/source/pmu_trial.h"
#include "daemon/track/cgroups.h"
#include "libutil++/arch/architecture.h"
#include "libutil++/proc/maps.h"

#include <set>

namespace op {
namespace {

u64 memory_in_mb(const system_view& system)
{
    const std::string text = system.text("/proc/meminfo");
    std::string_view total = find_field(text, "MemTotal");
    return parse_number(take_word(total)).value_or(UINT32_MAX) >> 10;
}

bool is_default(const std::string& spec)
{
    return lower(spec) == "default";
}

strings event_specs(const collection_request& request)
{
    const bool names_nothing = request.chosen.events.empty() && request.probes.empty();
    return names_nothing ? strings{"default"} : request.chosen.events;
}

bool wants_default_event(const collection_request& request)
{
    const strings specs = event_specs(request);
    return std::any_of(specs.begin(), specs.end(), is_default);
}

std::optional<pmu_verdict> try_pmu_if_needed(const collection_request& request, const system_view& system)
{
    for (const std::string& spec : event_specs(request))
        if (is_default(spec) || encode_event(parse_event(spec), system).needs_pmu())
            return try_pmu(system, request.chosen.cpus);
    return std::nullopt;
}

std::vector<encoded_event> choose_events(const collection_request& request,
                                         const std::optional<pmu_verdict>& tried, const system_view& system)
{
    const pmu_verdict verdict = tried.value_or(pmu_verdict());
    std::vector<encoded_event> events;
    for (const std::string& spec : event_specs(request)) {
        events.push_back(is_default(spec) ? default_event(verdict) : encode_event(parse_event(spec), system));
        // A PMU without its interrupt accepts the event, and would give an empty profile.
        if (events.back().needs_pmu() && verdict.outcome == pmu_verdict::kind::silent)
            fail("cannot sample {}: {}", events.back().described.name, verdict.problem);
    }
    for (const probe& p : request.probes)
        events.push_back(encode_probe(p, system));
    std::set<event> distinct;
    for (const encoded_event& e : events)
        if (!distinct.insert(e.described).second)
            fail_usage("the event {} is given twice; give it once", e.described.name);
    if (events.size() > most_events)
        fail_usage("{} events are too many; give at most {}", events.size(), most_events);
    return events;
}

std::string fallback_text(const pmu_verdict& verdict)
{
    const bool has_pmu = verdict.outcome != pmu_verdict::kind::refused;
    return strf("no usable PMU{}: sampling on cpu-clock, about every millisecond; it cannot see code that "
                "masks interrupts",
                has_pmu ? " (opcontrol --check tells why)" : "");
}

} // namespace

collection_plan plan_collection(const collection_request& request, const std::string& machine,
                                const system_view& system)
{
    const settings& s = request.chosen;
    const u64 memory = memory_in_mb(system);
    const std::optional<pmu_verdict> verdict = try_pmu_if_needed(request, system);
    sampling_plan plan{choose_events(request, verdict, system), s.pids, request.starts_at_exec, s.cpus};
    if (!s.cgroup.empty() && !s.pids.empty())
        fail_usage("--cgroup cannot be combined with a pid or a command; choose one of them");
    if (!s.cgroup.empty())
        plan.cgroup_path = cgroup_folder(system, s.cgroup);
    plan.with_cpu = s.separate_cpu;
    plan.needs_cgroups = s.separate_cgroup;
    plan.with_call_chain = s.callgraph_depth != 0;
    plan.interrupt_registers =
        plan.with_call_chain ? kernel_architecture(machine).perf.link_register_mask : 0;
    // A precise sample's registers are older than its stack copy, and the unwinder needs them to agree.
    plan.avoids_skid = verdict && !verdict->precise_is_silent && (!plan.with_call_chain || s.frame_pointers);
    plan.small_machine = memory < 1024;
    // Each copy takes its full size in the ring, so faster sampling gets smaller ones.
    const bool is_fast = std::any_of(plan.events.begin(), plan.events.end(),
                                     [](auto& e) { return e.described.count < 500'000; });
    if (plan.with_call_chain && !s.frame_pointers)
        plan.user_registers = kernel_architecture(machine).perf.unwind_mask;
    if (plan.user_registers != 0)
        plan.stack_size = s.stack_size != 0 ? s.stack_size
                          : memory < 512    ? 8 << 10
                          : memory < 1024   ? 16 << 10
                          : is_fast         ? (32 << 10) - 512
                                            : 48 << 10;
    plan.ring_samples =
        s.cpu_buffer_size != 0 ? s.cpu_buffer_size : s.buffer_size / list_cpus(system, "online").size();
    const bool fell_back = wants_default_event(request) && verdict && !verdict->works();
    return {plan, pmu_map(system), fell_back ? std::optional(fallback_text(*verdict)) : std::nullopt};
}

} // namespace op

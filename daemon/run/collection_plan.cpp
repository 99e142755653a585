#include "daemon/run/collection_plan.h"

#include "daemon/events/encoding.h"
#include "daemon/events/pfm.h"
#include "daemon/events/weights.h"
#include "daemon/run/measured_times.h"
#include "daemon/source/pmu_trial.h"
#include "daemon/track/cgroups.h"
#include "libutil++/arch/architecture.h"
#include "libutil++/base/error.h"
#include "libutil++/os/process.h"
#include "libutil++/proc/maps.h"

#include <set>

namespace op {
namespace {

/// Below these sizes of memory, in MB, the collector makes do with less.
constexpr u64 small_machine_megabytes = 1024;
constexpr u64 tiny_machine_megabytes = 512;

/// A machine whose memory is unknown counts as large.
u64 memory_in_megabytes(const system_view& system)
{
    const std::string meminfo = system.text("/proc/meminfo");
    std::string_view total = find_field(meminfo, "MemTotal");
    const u64 kilobytes = parse_number(take_word(total)).value_or(UINT32_MAX);
    return kilobytes / 1024;
}

/// One for each event that the user named. It is empty for "default", which depends on the trial of the PMU.
using named_events = std::vector<std::optional<encoded_event>>;

named_events encode_named_events(const collection_request& request, const pmu_map& pmus)
{
    named_events events;
    for (const event& wanted : requested_events(request)) {
        if (wanted.name == default_event_name)
            events.emplace_back();
        else if (is_measured_time(wanted.name))
            events.emplace_back(encode_measured_time(wanted.name));
        else
            events.emplace_back(encode_event(wanted, pmus));
    }
    return events;
}

void check_event_list(const std::vector<encoded_event>& events)
{
    std::set<event> distinct;
    for (const encoded_event& sampled : events) {
        if (distinct.contains(sampled.described))
            fail_usage("the event {} is given twice; give it once", sampled.described.name);
        distinct.insert(sampled.described);
    }
    if (events.size() > most_events)
        fail_usage("{} events are too many; give at most {}", events.size(), most_events);
}

std::string describe_fallback(const pmu_verdict& verdict, u64 frequency)
{
    const bool has_pmu = verdict.outcome != pmu_verdict::kind::refused;
    return strf("no usable PMU{}: sampling on cpu-clock, {}; it cannot see code that "
                "masks interrupts",
                has_pmu ? " (opcontrol --check tells why)" : "",
                frequency == 0 ? "about every millisecond" : strf("{} times a second", frequency));
}

struct event_choice {
    std::vector<encoded_event> events;
    bool may_be_precise = false; ///< the PMU was tried, and precise samples were not seen to go missing
    std::optional<std::string> fallback_warning;
};

event_choice choose_events(const collection_request& request, const pmu_map& pmus)
{
    const named_events named = encode_named_events(request, pmus);
    // The trial keeps the CPUs busy for a moment, so it is made only if something depends on it.
    const auto depends_on_pmu = [](const auto& one) { return !one || one->needs_pmu(); };
    const bool needs_trial = std::any_of(named.begin(), named.end(), depends_on_pmu);
    const pmu_verdict verdict = needs_trial ? try_pmu(pmus, request.chosen.cpus) : pmu_verdict();

    event_choice choice{.may_be_precise = needs_trial && !verdict.precise_is_silent};
    for (const std::optional<encoded_event>& one : named) {
        encoded_event sampled = one ? *one : default_event(verdict);
        if (!one && frequency_of(request) != 0)
            set_frequency(sampled.described, frequency_of(request));
        if (!one && !verdict.works())
            choice.fallback_warning = describe_fallback(verdict, frequency_of(request));
        // A PMU without its interrupt accepts the event, and would give an empty profile.
        if (sampled.needs_pmu() && verdict.outcome == pmu_verdict::kind::silent)
            fail("cannot sample {}: {}", sampled.described.name, verdict.problem);
        choice.events.push_back(sampled);
    }
    for (const probe& wanted : request.probes)
        choice.events.push_back(encode_probe(wanted, pmus));
    check_event_list(choice.events);
    return choice;
}

bool is_frequent(const encoded_event& sampled)
{
    constexpr u64 shortest_usual_period = 500'000;
    const u64 count = sampled.described.count;
    return (sampled.has_frequency() ? second / count : count) < shortest_usual_period;
}

/// Each copy of the stack takes its full size in the perf ring, however little of it is filled. So small
/// machines and fast sampling get smaller ones.
u32 default_stack_size(const std::vector<encoded_event>& events, u64 memory_megabytes)
{
    if (memory_megabytes < tiny_machine_megabytes)
        return 8 << 10;
    if (memory_megabytes < small_machine_megabytes)
        return 16 << 10;
    constexpr u32 room_for_other_fields = 512; // so that a whole sample stays within 32 KB
    for (const encoded_event& sampled : events)
        if (is_frequent(sampled))
            return (32 << 10) - room_for_other_fields;
    return 48 << 10;
}

void plan_stacks(const settings& chosen, const std::string& machine, u64 memory_megabytes,
                 sampling_plan& plan)
{
    const auto& registers = kernel_architecture(machine).perf;
    plan.with_call_chain = true;
    plan.interrupt_registers = registers.link_register_mask;
    const bool can_unwind = registers.unwind_mask != 0;
    if (chosen.frame_pointers || !can_unwind)
        return;
    plan.with_user_chain = program_architecture(machine).kernel_walks_user_stacks_soundly;
    plan.user_registers = registers.unwind_mask;
    plan.stack_size =
        chosen.stack_size != 0 ? chosen.stack_size : default_stack_size(plan.events, memory_megabytes);
    // At lower rates full copies cost a program under 1%, which is not worth a single cut stack.
    const auto copies_often = [](const encoded_event& one) {
        return one.samples_periodically() && is_frequent(one);
    };
    plan.shortens_copies = chosen.stack_size == 0 && std::ranges::any_of(plan.events, copies_often);
}

/// --cpu-buffer-size is for one CPU, and --buffer-size for all together.
u64 samples_per_ring(const settings& chosen, const system_view& system)
{
    if (chosen.cpu_buffer_size != 0)
        return chosen.cpu_buffer_size;
    return chosen.buffer_size / online_cpus(system).size();
}

} // namespace

collection_plan plan_collection(const collection_request& request, const std::string& machine,
                                const system_view& system)
{
    const settings& chosen = request.chosen;
    pmu_map pmus(system);
    event_choice choice = choose_events(request, pmus);
    unload_pfm();
    apply_weights(chosen.weights, kernel_architecture(machine), choice.events);
    const u64 memory_megabytes = memory_in_megabytes(system);
    sampling_plan plan{.events = std::move(choice.events),
                       .pids = chosen.pids,
                       .with_children = chosen.children,
                       .starts_at_exec = request.starts_at_exec,
                       .cpus = chosen.cpus,
                       .with_cpu = chosen.separate_cpu,
                       .needs_cgroups = chosen.separate_cgroup,
                       .ring_samples = samples_per_ring(chosen, system),
                       .small_machine = memory_megabytes < small_machine_megabytes,
                       .cpu_count = present_cpus(system).size(),
                       .wakes_rarely = wakes_rarely(request)};
    if (!chosen.cgroup.empty()) {
        if (!chosen.pids.empty())
            fail_usage("--cgroup cannot be combined with a pid or a command; choose one of them");
        plan.cgroup_path = cgroup_folder(system, chosen.cgroup);
    }
    if (depth_of_stacks(request) != 0)
        plan_stacks(chosen, machine, memory_megabytes, plan);
    // A precise sample's registers are older than its stack copy, and the unwinder needs the two to agree.
    const bool wants_unwinding = plan.with_call_chain && !chosen.frame_pointers;
    plan.avoids_skid = choice.may_be_precise && !wants_unwinding;
    strings limits;
    trace_plan tracing = plan_measured_times(plan, pmus, machine, limits);
    return {std::move(plan), std::move(pmus), std::move(tracing), std::move(limits),
            std::move(choice.fallback_warning)};
}

} // namespace op

#include "utils/usable_events.h"

#include "daemon/events/encoding.h"
#include "daemon/events/pfm.h"
#include "daemon/events/sysfs_events.h"
#include "daemon/events/tracefs.h"
#include "daemon/run/measured_times.h"
#include "daemon/source/negotiate.h"
#include "daemon/source/refusal.h"
#include "libutil++/base/error.h"

#include <unistd.h>

namespace op {
namespace {

void add_usable_generic_events(std::vector<event_help>& list)
{
    for (const generic_event& known : generic_events()) {
        const encoded_event encoded = encode_event({known.name}, own_pmus());
        if (!obstacle_to(encoded))
            list.push_back({known.name, known.description, known.config, encoded.least_count()});
    }
}

void add_measured_times(std::vector<event_help>& list)
{
    for (const std::string_view name : {off_cpu_event_name, irq_time_event_name})
        if (!obstacle_to_measuring(name))
            list.push_back({std::string(name), encode_measured_time(name).described.description, 0, 1});
}

void add_sysfs_events(std::vector<event_help>& list)
{
    for (const pmu& core : own_pmus().cores()) {
        for (const std::string& name : list_sysfs_events(own_pmus().system(), core)) {
            const encoded_event encoded = encode_event({strf("{}/{}/", core.name, name)}, own_pmus());
            list.push_back({encoded.described.name, encoded.described.description,
                            encoded.codes.front().config, encoded.least_count()});
        }
    }
}

void add_libpfm_events(const std::string& cpu_type, std::vector<event_help>& list)
{
    const u64 least_count = encoded_event{.codes = {{PERF_TYPE_RAW}}}.least_count();
    for (const cpu_event_info& info : list_cpu_events(cpu_type)) {
        event_help help{info.name, info.description, info.code, least_count};
        for (const unit_mask_info& mask : info.masks)
            help.masks.push_back({mask.code, strf("(name={}) {}", mask.name, mask.description)});
        list.push_back(std::move(help));
    }
}

void add_tracepoints(const std::string& pattern, std::vector<event_help>& list)
{
    for (const std::string& name : list_tracepoints(own_pmus().system()))
        if (glob_matches(lower(pattern), lower(name)))
            list.push_back({name, "a tracepoint", 0, 1});
}

} // namespace

const pmu_map& own_pmus()
{
    static const pmu_map pmus{system_view()};
    return pmus;
}

const pmu_verdict& own_pmu_verdict()
{
    static const pmu_verdict verdict = try_pmu(own_pmus());
    return verdict;
}

std::optional<std::string> obstacle_to(encoded_event wanted)
{
    if (wanted.needs_pmu() && !own_pmu_verdict().delivers_samples())
        return own_pmu_verdict().problem;
    wanted.described.count = std::max(wanted.described.count, wanted.least_count());
    if (geteuid() != 0 && wanted.kernel_is_optional)
        wanted.described.kernel = false;

    const system_view& system = own_pmus().system();
    std::string obstacle = own_pmus().explain_gap(wanted);
    for (const pmu_map::placement& place : own_pmus().counters_for_task(wanted)) {
        perf_event_attr attr = wanted.attr(place.code);
        const event_target target{event_target::calling_thread, place.cpu};
        const open_result opened = negotiate(system.perf(), attr, target);
        if (opened)
            return std::nullopt;
        obstacle = explain_refusal(opened.refusal, attr, target, system);
    }
    return obstacle;
}

std::optional<std::string> obstacle_to_measuring(std::string_view name)
{
    const bool needs_tracepoints = folded_event_name(name) == irq_time_event_name;
    if (needs_tracepoints && !find_tracepoint(own_pmus().system(), "irq:softirq_entry"))
        return why_no_tracefs(own_pmus().system());
    return obstacle_to(encode_generic_event("cpu-clock", default_clock_period));
}

std::vector<event_help> describe_tracepoints(const std::string& pattern)
{
    const system_view& system = own_pmus().system();
    if (!find_tracefs(system))
        fail("cannot list tracepoints: {}", why_no_tracefs(system));
    std::vector<event_help> list;
    add_tracepoints(pattern, list);
    if (list.empty())
        fail("no tracepoint matches {}; ophelp '*:*' lists them all", pattern);
    for (event_help& help : list) {
        const strings fields = find_tracepoint(system, help.name).value_or(tracepoint()).numeric_fields();
        if (!fields.empty())
            help.description += " with the fields " + join(fields, ", ");
    }
    return list;
}

void add_or_mention_tracepoints(std::vector<event_help>& list)
{
    if (isatty(STDOUT_FILENO))
        warn("tracepoints are events too; ophelp 'sched:*' lists some, and ophelp '*:*' all");
    else
        add_tracepoints("*", list);
}

std::vector<event_help> available_events(const std::string& cpu_type)
{
    std::vector<event_help> list;
    if (cpu_type.empty()) {
        add_usable_generic_events(list);
        add_measured_times(list);
        if (!own_pmu_verdict().delivers_samples())
            return list;
        add_sysfs_events(list);
    }
    add_libpfm_events(cpu_type, list);
    if (list.empty())
        fail("unknown CPU type {}; give one of libpfm4's PMU names, such as skl or arm_ac53", cpu_type);
    return list;
}

} // namespace op

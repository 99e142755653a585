#include "daemon/events/encoding.h"
#include "daemon/events/pfm.h"
#include "daemon/events/sysfs_events.h"
#include "daemon/events/tracefs.h"
#include "daemon/run/collector.h"
#include "daemon/run/measured_times.h"
#include "daemon/source/negotiate.h"
#include "daemon/source/pmu_trial.h"
#include "daemon/source/refusal.h"
#include "libpp/output/event_help.h"
#include "libutil++/os/options.h"

#include <unistd.h>

namespace {

using namespace op;

struct help_request {
    strings events;       ///< as typed
    std::string cpu_type; ///< libpfm4's name of a PMU; empty for this machine's
    bool prints_cpu_type = false;
    bool prints_default_event = false;
    bool checks_events = false;
    bool events_have_no_counts = false;
    bool prints_unit_mask = false;
    bool prints_extra_mask = false;
    bool as_xml = false;
};

const pmu_map& own_pmus()
{
    static const pmu_map pmus{system_view()};
    return pmus;
}

/// The trial keeps the CPUs busy for a moment, so it is made only for an answer that depends on it.
const pmu_verdict& own_pmu_verdict()
{
    static const pmu_verdict verdict = try_pmu(own_pmus());
    return verdict;
}

/// Why this user cannot sample the event on any CPU of this machine. Nothing if the user can.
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

void add_usable_generic_events(std::vector<event_help>& list)
{
    for (const generic_event& known : generic_events()) {
        const encoded_event encoded = encode_event({known.name}, own_pmus());
        if (!obstacle_to(encoded))
            list.push_back({known.name, known.description, known.config, encoded.least_count()});
    }
}

/// Nothing if this user can have it. A plain user can have off-cpu in part.
std::optional<std::string> obstacle_to_measuring(std::string_view name)
{
    const bool needs_tracepoints = folded_event_name(name) == irq_time_event_name;
    if (needs_tracepoints && !find_tracepoint(own_pmus().system(), "irq:softirq_entry"))
        return why_no_tracefs(own_pmus().system());
    return obstacle_to(encode_generic_event("cpu-clock", default_clock_period));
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

/// With their fields, since those are what --weight takes.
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

/// There are thousands, which on a terminal would push the other events out of sight.
void add_or_mention_tracepoints(std::vector<event_help>& list)
{
    if (isatty(STDOUT_FILENO))
        warn("tracepoints are events too; ophelp 'sched:*' lists some, and ophelp '*:*' all");
    else
        add_tracepoints("*", list);
}

/// Those that can be sampled here, or all that libpfm4 knows of another type of CPU.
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

/// The number to print for the request's event at `index`. Throws if it is unknown, or fails the check.
u64 answer_for_event(const help_request& request, size_t index)
{
    const std::string& spec = request.events[index];
    const bool is_bare_name = spec.find(':') == std::string::npos;
    const bool has_count = !request.events_have_no_counts && (request.checks_events || !is_bare_name);
    const event wanted = parse_event(spec, has_count);
    const bool is_measured = is_measured_time(wanted.name);
    const encoded_event encoded =
        is_measured ? encode_measured_time(wanted.name) : encode_event(wanted, own_pmus());
    if (request.checks_events) {
        if (const auto obstacle = is_measured ? obstacle_to_measuring(wanted.name) : obstacle_to(encoded))
            fail("cannot sample {}: {}", encoded.described.name, *obstacle);
        return index; // OProfile printed the hardware counter that each event would get
    }
    if (is_measured) // it has no code and no masks
        return 0;
    if (request.prints_unit_mask)
        return encoded.described.unit_mask;
    if (request.prints_extra_mask)
        return encoded.codes.front().config1;
    return encoded.codes.front().config;
}

option_table ophelp_options(help_request& request)
{
    return {
        {"cpu-type", 'c', "TYPE", "list the events of this PMU, by its name in libpfm4",
         set_text(request.cpu_type)},
        {"get-cpu-type", 'r', nullptr, "print the CPU's name", set_flag(request.prints_cpu_type)},
        {"get-default-event", 'd', nullptr, "print the default event",
         set_flag(request.prints_default_event)},
        {"check-events", 'e', nullptr, "check that the events can be sampled",
         set_flag(request.checks_events)},
        {"ignore-count", 'i', nullptr, "the events have no counts", set_flag(request.events_have_no_counts)},
        {"callgraph", 0, "N", "accepted; call graphs need no higher counts", ignore_option},
        {"unit-mask", 'u', nullptr, "print the event's unit mask", set_flag(request.prints_unit_mask)},
        {"extra-mask", 'E', nullptr, "print the event's extra configuration",
         set_flag(request.prints_extra_mask)},
        {"xml", 'X', nullptr, "list the events as XML", set_flag(request.as_xml)},
    };
}

void check_number_of_events(const help_request& request)
{
    const bool needs_event = request.checks_events || request.prints_unit_mask || request.prints_extra_mask;
    const bool has_too_few = needs_event && request.events.empty();
    const bool has_too_many = !request.checks_events && request.events.size() > 1;
    if (has_too_few || has_too_many)
        fail_usage("give one event, or several with --check-events; see ophelp --help");
}

int run(int argc, const char** argv)
{
    help_request request;
    const std::optional<strings> operands =
        parse_options({"ophelp", "[OPTION...] [EVENT... | PATTERN]"}, ophelp_options(request), argc, argv);
    if (!operands)
        return 0;
    const bool has_pattern = operands->size() == 1 && operands->front().find('*') != std::string::npos;
    const std::optional<std::string> pattern = has_pattern ? std::optional(operands->front()) : std::nullopt;
    request.events = has_pattern ? strings() : *operands;
    check_number_of_events(request);

    strings answers;
    for (size_t index = 0; index < request.events.size(); ++index)
        answers.push_back(std::to_string(answer_for_event(request, index)));
    const std::string cpu_name =
        request.cpu_type.empty() ? describe_machine(system_view()).cpu_name : request.cpu_type;

    output out;
    if (request.prints_cpu_type) {
        out.print("{}\n", printable(cpu_name));
    } else if (request.prints_default_event) {
        out.print("{}\n", five_fields(default_event(own_pmu_verdict()).described));
    } else if (!answers.empty()) {
        out.print("{}\n", join(answers, " "));
    } else {
        // OProfile's CPU types have the architecture in front, as in i386/nehalem.
        const std::string pmu_name(base_name(request.cpu_type));
        std::vector<event_help> events =
            pattern ? describe_tracepoints(*pattern) : available_events(pmu_name);
        if (!pattern && pmu_name.empty())
            add_or_mention_tracepoints(events);
        write_event_help(cpu_name, events, request.as_xml, out);
    }
    return 0;
}

} // namespace

int main(int argc, const char** argv)
{
    return op::run_main("ophelp", [&] { return run(argc, argv); });
}

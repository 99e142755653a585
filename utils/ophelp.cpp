#include "daemon/events/encoding.h"
#include "daemon/run/collector.h"
#include "daemon/run/measured_times.h"
#include "libutil++/os/options.h"
#include "utils/usable_events.h"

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

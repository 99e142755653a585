#include "daemon/events/pfm.h"
#include "daemon/events/sysfs_events.h"
#include "daemon/run/collector.h"
#include "daemon/source/negotiate.h"
#include "daemon/source/pmu_trial.h"
#include "libpp/output/event_help.h"
#include "libutil++/os/options.h"

#include <unistd.h>

namespace {

using namespace op;

/// The trial spins on the CPUs for a moment, so it is made only for an answer that depends on it.
const pmu_verdict& verdict_on_pmu()
{
    static const pmu_verdict verdict = try_pmu(system_view());
    return verdict;
}

/// Empty if this user can sample the event on some CPU here.
std::string obstacle_to(encoded_event e)
{
    static const system_view system;
    static const pmu_map pmus(system);
    if (e.needs_pmu() && !verdict_on_pmu().delivers_samples())
        return verdict_on_pmu().problem;
    e.described.count = std::max(e.described.count, e.least_count());
    e.described.kernel = e.described.kernel && (geteuid() == 0 || !e.described.user);
    std::string obstacle = pmus.explain_gap(e);
    for (const auto& [code, cpu] : pmus.counters_for_task(e)) {
        perf_event_attr attr = e.attr(code);
        if (negotiate(system.perf(), attr, {0, cpu}))
            return {};
        obstacle = explain_refusal(errno, attr, {0, cpu}, system);
    }
    return obstacle;
}

void add_sysfs_events(std::vector<event_help>& list)
{
    const system_view system;
    for (const pmu& core : pmu_map(system).cores()) {
        for (const std::string& name : list_sysfs_events(system, core)) {
            const encoded_event e = encode_event({strf("{}/{}/", core.name, name)});
            list.push_back(
                {e.described.name, e.described.description, e.codes.front().config, e.least_count()});
        }
    }
}

std::vector<event_help> available_events(const std::string& cpu_type)
{
    std::vector<event_help> list;
    if (cpu_type.empty()) {
        for (const generic_event& known : generic_events())
            if (const encoded_event e = encode_event({known.name}); obstacle_to(e).empty())
                list.push_back({known.name, known.description, known.config, e.least_count()});
        if (!verdict_on_pmu().delivers_samples())
            return list;
        add_sysfs_events(list);
    }
    const u64 least_count = encode_event({"r0"}).least_count();
    for (const cpu_event_info& info : list_cpu_events(cpu_type)) {
        list.push_back({info.name, info.description, info.code, least_count});
        for (const unit_mask_info& mask : info.masks)
            list.back().masks.push_back({mask.code, strf("(name={}) {}", mask.name, mask.description)});
    }
    if (list.empty())
        fail("unknown CPU type {}; give one of libpfm4's PMU names, such as skl or arm_ac53", cpu_type);
    return list;
}

int run(int argc, const char** argv)
{
    std::string cpu_type;
    bool get_cpu = false, get_default = false, check = false, ignore_count = false, unit_mask = false,
         extra_mask = false, xml = false;
    const auto specs = parse_options(
        {"ophelp", "[OPTION...] [EVENT...]"},
        {
            {"cpu-type", 'c', "TYPE", "list the events of this PMU, by its name in libpfm4",
             set_text(cpu_type)},
            {"get-cpu-type", 'r', nullptr, "print the CPU's name", set_flag(get_cpu)},
            {"get-default-event", 'd', nullptr, "print the default event", set_flag(get_default)},
            {"check-events", 'e', nullptr, "check that the events can be sampled", set_flag(check)},
            {"ignore-count", 'i', nullptr, "the events have no counts", set_flag(ignore_count)},
            {"callgraph", 0, "N", "accepted; call graphs need no higher counts", ignore_option},
            {"unit-mask", 'u', nullptr, "print the event's unit mask", set_flag(unit_mask)},
            {"extra-mask", 'E', nullptr, "print the event's extra configuration", set_flag(extra_mask)},
            {"xml", 'X', nullptr, "list the events as XML", set_flag(xml)},
        },
        argc, argv);
    if (!specs)
        return 0;
    if (check ? specs->empty() : specs->size() > 1 || (specs->empty() && (unit_mask || extra_mask)))
        fail_usage("give one event, or several with --check-events; see ophelp --help");
    const std::string cpu = cpu_type.empty() ? describe_machine(system_view()).cpu_name : cpu_type;
    strings answers;
    for (const std::string& spec : *specs) {
        const encoded_event e =
            encode_event(parse_event(spec, !ignore_count && (check || spec.find(':') != std::string::npos)));
        if (const std::string obstacle = check ? obstacle_to(e) : ""; !obstacle.empty())
            fail("cannot sample {}: {}", e.described.name, obstacle);
        answers.push_back(std::to_string(check        ? answers.size()
                                         : unit_mask  ? e.described.unit_mask
                                         : extra_mask ? e.codes.front().config1
                                                      : e.codes.front().config));
    }
    output out;
    if (get_cpu || get_default || !answers.empty())
        out.print("{}\n", get_cpu       ? printable(cpu)
                          : get_default ? five_fields(default_event(verdict_on_pmu()).described)
                                        : join(answers, " "));
    else
        write_event_help(cpu, available_events(std::string(base_name(cpu_type))), xml, out);
    return 0;
}

} // namespace

int main(int argc, const char** argv)
{
    return op::run_main("ophelp", [&] { return run(argc, argv); });
}

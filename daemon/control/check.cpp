#include "daemon/control/check.h"

#include "daemon/events/encoding.h"
#include "daemon/source/negotiate.h"
#include "daemon/source/pmu_trial.h"
#include "daemon/source/refusal.h"
#include "daemon/system/optional_parts.h"
#include "libutil++/arch/architecture.h"
#include "libutil++/proc/maps.h"
#include "libutil++/proc/modules.h"
#include "libutil++/symbols/kallsyms.h"

#include <cstdio>

#include <sys/utsname.h>

namespace op {
namespace {

void print_check_line(std::string_view subject, std::string_view answer, std::string_view text)
{
    std::puts(printable(strf("{:<19}{:<5}{}", strf("{}:", subject), answer, text)).c_str());
}

void print_present(std::string_view subject, std::string_view benefit)
{
    print_check_line(subject, "yes", benefit);
}

void print_lacking(std::string_view subject, std::string_view cause_and_cure)
{
    print_check_line(subject, "no", cause_and_cure);
}

enum class sampled_code : u8 { user_only, with_kernel };

/// Prints and returns whether the kernel lets this user sample that target on cpu-clock.
bool check_sampling(const system_view& system, const event_target& target, sampled_code code,
                    std::string_view subject, std::string_view benefit)
{
    encoded_event clock = encode_generic_event("cpu-clock", default_clock_period);
    clock.described.kernel = code == sampled_code::with_kernel;
    perf_event_attr attr = clock.attr();
    const open_result opened = negotiate(system.perf(), attr, target);
    if (opened)
        print_present(subject, benefit);
    else
        print_lacking(subject, explain_refusal(opened.refusal, attr, target, system));
    return bool(opened);
}

void check_pmu(const pmu_map& pmus)
{
    const pmu_verdict verdict = try_pmu(pmus);
    if (!verdict.works())
        return print_lacking("PMU", verdict.problem);
    strings core_types;
    for (const pmu& core : pmus.cores())
        if (!core.cpus.empty()) // otherwise its name is just "cpu"
            core_types.push_back(core.name);
    const u64 megahertz = verdict.cycles_per_second / 1'000'000;
    std::string text = strf("it delivers samples, at about {} MHz", megahertz);
    if (!core_types.empty())
        text += strf(" ({})", join(core_types, ", "));
    print_present("PMU", text);
}

void check_kallsyms(const system_view& system)
{
    const unique_fd file = open_regular(system.path("/proc/kallsyms"));
    if (!file)
        print_lacking(
            "kallsyms",
            "there is none; build the kernel with CONFIG_KALLSYMS, or give --vmlinux and --kernel-range");
    else if (read_kallsyms(file.get(), "/proc/kallsyms").hidden)
        print_lacking("kallsyms", "it shows only zeros; run as root, with kernel.kptr_restrict at 0 or 1");
    else
        print_present("kallsyms", "kernel samples get names without a vmlinux");
}

void check_modules(const system_view& system)
{
    if (!path_exists(system.path("/proc/modules")))
        return print_lacking(
            "modules",
            "this kernel has no loadable modules; its drivers count as the kernel, and nothing is missing");
    const auto modules = parse_modules(system.text("/proc/modules"));
    const bool addresses_are_hidden = !modules.empty() && modules.front().base.value == 0;
    if (addresses_are_hidden)
        print_lacking("modules",
                      "their addresses are hidden; run as root, with kernel.kptr_restrict at 0 or 1");
    else
        print_present("modules", strf("{} loaded; each is an image of its own", modules.size()));
}

/// The code that the kernel maps into every process.
void check_special_pages(const system_view& system)
{
    const std::string maps = system.text("/proc/self/maps");
    if (find_mapping(maps, "[vdso]"))
        print_present("vDSO", "its samples get symbols and assembly");
    else
        print_lacking("vDSO",
                      "none is mapped, so clock calls count as kernel time; CONFIG_VDSO provides one");

    utsname names{};
    uname(&names);
    if (!program_architecture(names.machine).has_vector_page())
        return;
    if (find_mapping(maps, "[vectors]"))
        print_present("[vectors]", "its samples are named after the kernel's user helpers");
    else
        print_lacking("[vectors]", "it is not mapped; only programs for ARMv5 need CONFIG_KUSER_HELPERS");
}

void check_uprobes(const pmu_map& pmus)
{
    if (pmus.pmu_named("uprobe"))
        print_present("probes", "root can count calls with --probe");
    else
        print_lacking("probes", "there is no uprobe PMU; that needs Linux 4.17 with CONFIG_UPROBE_EVENTS");
}

/// A whole build prints nothing here.
void check_optional_parts()
{
    const auto check = [](optional_part part, std::string_view subject, std::string_view loss) {
        if (!is_built_in(part))
            print_lacking(subject, strf("{}: {}", loss, why_left_out(part)));
    };
    check(optional_part::ebpf, "eBPF", "Python's functions and interrupt handlers are not named");
    check(optional_part::seccomp, "seccomp", "the collector's system calls are not filtered");
    check(optional_part::tracepoints, "tracepoints",
          "they and irq-time are refused, and waits have no waker");
    check(optional_part::libpfm, "libpfm4", "only generic, raw and sysfs events are known");
}

} // namespace

int check_system(const system_view& system)
{
    const event_target this_thread{event_target::calling_thread};
    const event_target whole_cpu{event_target::every_task, online_cpus(system).front()};
    const bool can_sample = check_sampling(system, this_thread, sampled_code::user_only, "perf events",
                                           "operf can profile your own programs");
    check_sampling(system, this_thread, sampled_code::with_kernel, "kernel samples",
                   "time in the kernel is sampled");
    check_sampling(system, whole_cpu, sampled_code::with_kernel, "system-wide",
                   "opcontrol and operf -s can sample every process");
    const pmu_map pmus(system);
    check_pmu(pmus);
    check_kallsyms(system);
    check_modules(system);
    check_special_pages(system);
    check_uprobes(pmus);
    check_optional_parts();
    return can_sample ? 0 : 1;
}

} // namespace op

#include "daemon/control/check.h"

#include "daemon/source/negotiate.h"
#include "daemon/source/pmu_trial.h"
#include "libutil++/arch/architecture.h"
#include "libutil++/proc/maps.h"
#include "libutil++/proc/modules.h"
#include "libutil++/symbols/kallsyms.h"

#include <cstdio>

#include <sys/utsname.h>

namespace op {
namespace {

bool print_check(std::string_view subject, bool good, std::string_view text)
{
    std::puts(printable(strf("{:<19}{:<5}{}", strf("{}:", subject), good ? "yes" : "no", text)).c_str());
    return good;
}

bool check_open(std::string_view subject, const system_view& system, event_target target, bool kernel,
                std::string_view meaning)
{
    event clock{"cpu-clock", "", 1'000'000};
    clock.kernel = kernel;
    perf_event_attr attr = encode_event(clock).attr();
    const bool opened = bool(negotiate(system.perf(), attr, target));
    return print_check(subject, opened,
                       opened ? std::string(meaning) : explain_refusal(errno, attr, target, system));
}

void check_pmu(const system_view& system)
{
    const pmu_verdict verdict = try_pmu(system);
    strings names;
    for (const pmu& core : pmu_map(system).cores())
        if (!core.cpus.empty())
            names.push_back(core.name);
    print_check("PMU", verdict.works(),
                verdict.works()
                    ? strf("it delivers samples, at about {} MHz{}", verdict.cycles_per_second / 1'000'000,
                           names.empty() ? "" : " (" + join(names, ", ") + ")")
                    : verdict.problem);
}

void check_kernel_symbols(const system_view& system)
{
    const unique_fd file = open_regular(system.path("/proc/kallsyms"));
    const bool visible = file && !read_kallsyms(file.get(), "/proc/kallsyms").hidden;
    print_check(
        "kallsyms", visible,
        visible ? "kernel samples get names without a vmlinux"
        : file
            ? "it shows only zeros; run as root, with kernel.kptr_restrict at 0 or 1"
            : "there is none; build the kernel with CONFIG_KALLSYMS, or give --vmlinux and --kernel-range");
    const auto modules = parse_modules(system.text("/proc/modules"));
    if (!path_exists(system.path("/proc/modules")))
        print_check(
            "modules", false,
            "this kernel has no loadable modules; its drivers count as the kernel, and nothing is missing");
    else if (!modules.empty() && modules[0].base.value == 0)
        print_check("modules", false,
                    "their addresses are hidden; run as root, with kernel.kptr_restrict at 0 or 1");
    else
        print_check("modules", true, strf("{} loaded; each is an image of its own", modules.size()));
}

} // namespace

int check_system(const system_view& system)
{
    const bool own = check_open("perf events", system, {0, -1}, false, "operf can profile your own programs");
    check_open("kernel samples", system, {0, -1}, true, "time in the kernel is sampled");
    check_open("system-wide", system, {-1, list_cpus(system, "online").front()}, true,
               "opcontrol and operf -s can sample every process");
    check_pmu(system);
    check_kernel_symbols(system);

    const std::string maps = system.text("/proc/self/maps");
    const bool vdso = find_mapping(maps, "[vdso]").has_value();
    print_check("vDSO", vdso,
                vdso ? "its samples get symbols and assembly"
                     : "none is mapped, so clock calls count as kernel time; CONFIG_VDSO provides one");
    utsname names{};
    uname(&names);
    if (program_architecture(names.machine).has_vector_page()) {
        const bool vectors = find_mapping(maps, "[vectors]").has_value();
        print_check("[vectors]", vectors,
                    vectors ? "its samples are named after the kernel's user helpers"
                            : "it is not mapped; only programs for ARMv5 need CONFIG_KUSER_HELPERS");
    }
    const bool probes = path_exists(system.path("/sys/bus/event_source/devices/uprobe"));
    print_check("probes", probes,
                probes ? "root can count calls with --probe"
                       : "there is no uprobe PMU; that needs Linux 4.17 with CONFIG_UPROBE_EVENTS");
    return own ? 0 : 1;
}

} // namespace op

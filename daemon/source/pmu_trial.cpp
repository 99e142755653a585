#include "daemon/source/pmu_trial.h"

#include "daemon/events/encoding.h"
#include "daemon/source/mapped_ring.h"
#include "daemon/source/negotiate.h"
#include "daemon/source/refusal.h"
#include "libutil++/os/process.h"

#include <set>

namespace op {
namespace {

constexpr u64 trial_period = 200'000; // cycles
constexpr i64 longest_trial = 15 * millisecond;
/// On a board each CPU has its own interrupt in the device tree, and any of them may be wrong. On a larger
/// machine, one CPU of each type stands for the others.
constexpr size_t most_cpus_to_try_each = 8;

/// A perf event that samples the calling thread's cycles on one CPU.
struct trial_event {
    perf_event_attr attr{};
    event_target target;
    open_result opened;
};

trial_event open_trial_event(const pmu_map& pmus, const encoded_event& cycles, i32 cpu)
{
    const std::optional<event_code> code = pmus.code_on(cycles, cpu);
    trial_event trial{cycles.attr(code.value_or(cycles.codes.front())), {event_target::calling_thread, cpu}};
    trial.attr.sample_type = PERF_SAMPLE_IP;
    trial.attr.read_format = read_format_times;
    if (code)
        trial.opened = negotiate(pmus.system().perf(), trial.attr, trial.target, {.kernel_code = true});
    else
        trial.opened.refusal = ENOENT; // what the kernel says of an event that no PMU has
    return trial;
}

struct trial_result {
    bool is_silent = false;    ///< the thread ran on that CPU, and no sample came
    u64 cycles_per_second = 0; ///< 0 if the thread may not run on that CPU
};

/// Keeps the CPU busy until the first sample, or for the whole trial if the speed is to be measured. Throws
/// if the ring cannot be mapped.
trial_result await_sample(perf_kernel& kernel, int event, i32 cpu, bool measures_speed)
{
    const std::unique_ptr<mapped_ring> mapping = mapped_ring::map(event, smallest_ring_bytes(), {});
    if (!mapping)
        fail("the PMU's buffer cannot be mapped: {}; raise ulimit -l", errno_text());
    const auto has_sample = [&] { return mapping->records().fill() > 0; };

    kernel.enable(event, true);
    const bool has_run = kernel.work_on(cpu, longest_trial, [&] { return !measures_speed && has_sample(); });
    kernel.enable(event, false);

    trial_result result{.is_silent = has_run && !has_sample()};
    const event_reading totals = kernel.read(event);
    if (totals.running != 0) {
        const double seconds = static_cast<double>(totals.running) / second;
        result.cycles_per_second = static_cast<u64>(static_cast<double>(totals.count) / seconds);
    }
    return result;
}

/// Of the fastest CPU, in Hz; 0 where the kernel has no cpufreq driver.
u64 highest_frequency(const system_view& system)
{
    u64 kilohertz = 0;
    for (const i32 cpu : online_cpus(system)) {
        const std::string path = strf("/sys/devices/system/cpu/cpu{}/cpufreq/cpuinfo_max_freq", cpu);
        kilohertz = std::max(kilohertz, parse_number(system.text(path)).value_or(0));
    }
    return kilohertz * 1000;
}

/// Rounds coarsely, so that all runs on one machine get the same default period.
u64 rounded_frequency(u64 measured)
{
    constexpr u64 megahertz = 1'000'000;
    const u64 step = measured >= 1000 * megahertz ? 500 * megahertz : 100 * megahertz;
    const u64 nearest_multiple = (measured + step / 2) / step * step;
    return std::max(step, nearest_multiple);
}

/// False if no sample comes on the event's CPU. It fills in the verdict's `precise_is_silent`, and its
/// `cycles_per_second` if that is still unknown.
bool delivers_a_sample(perf_kernel& kernel, const trial_event& trial, pmu_verdict& verdict)
{
    const bool measures_speed = verdict.cycles_per_second == 0;
    const auto try_event = [&](const unique_fd& event) {
        return await_sample(kernel, event.get(), trial.target.cpu, measures_speed);
    };
    // The sampler prefers a precise event, so that is tried first.
    unique_fd precise;
    if (!verdict.precise_is_silent) {
        perf_event_attr precise_attr = trial.attr;
        precise = open_more_precise(kernel, precise_attr, trial.target);
    }
    trial_result result = try_event(precise ? precise : trial.opened.event);
    if (precise && result.is_silent) {
        verdict.precise_is_silent = true;
        result = try_event(trial.opened.event);
    }
    if (measures_speed && result.cycles_per_second != 0)
        verdict.cycles_per_second = rounded_frequency(result.cycles_per_second);
    return !result.is_silent;
}

pmu_verdict try_pmu_on(const pmu_map& pmus, const cpu_list& cpus)
{
    const system_view& system = pmus.system();
    const encoded_event cycles = encode_generic_event("cycles", trial_period);
    const bool tries_each_cpu = cpus.size() <= most_cpus_to_try_each;
    pmu_verdict verdict{pmu_verdict::kind::works};
    cpu_list refusing;
    cpu_list silent;
    std::set<const pmu*> tried_core_types;
    for (const i32 cpu : cpus) {
        const trial_event trial = open_trial_event(pmus, cycles, cpu);
        if (!trial.opened) {
            verdict.problem = explain_refusal(trial.opened.refusal, trial.attr, trial.target, system);
            const bool is_server_without_pmu = cpu == cpus.front() && !tries_each_cpu && pmus.cores().empty();
            if (is_server_without_pmu)
                return {pmu_verdict::kind::refused, verdict.problem};
            refusing.push_back(cpu);
            continue;
        }
        if (verdict.cycles_per_second == 0)
            verdict.cycles_per_second = highest_frequency(system);
        const bool is_new_core_type = tried_core_types.insert(pmus.core_of(cpu)).second;
        if (!is_new_core_type && !tries_each_cpu)
            continue;
        if (!delivers_a_sample(system.perf(), trial, verdict))
            silent.push_back(cpu);
    }

    if (refusing.size() == cpus.size())
        return {pmu_verdict::kind::refused, verdict.problem};
    if (!silent.empty()) {
        const std::string problem =
            strf("the PMU opens but delivers no samples on {}; check its interrupt in "
                 "the device tree, or use cpu-clock:{}",
                 name_cpus(silent), default_clock_period);
        return {pmu_verdict::kind::silent, problem};
    }
    if (!refusing.empty()) {
        verdict.outcome = pmu_verdict::kind::partial;
        verdict.problem =
            strf("the PMU does not serve {}; cpu-clock works on every CPU", name_cpus(refusing));
    }
    return verdict;
}

} // namespace

pmu_verdict try_pmu(const pmu_map& pmus, cpu_list cpus)
{
    const cpu_list online = online_cpus(pmus.system());
    std::erase_if(cpus, [&](i32 cpu) { return !has_cpu(online, cpu); });
    try {
        return try_pmu_on(pmus, cpus.empty() ? online : cpus);
    } catch (const error& failure) {
        return {pmu_verdict::kind::refused, failure.what()};
    }
}

encoded_event default_event(const pmu_verdict& verdict)
{
    if (!verdict.works() || verdict.cycles_per_second == 0)
        return encode_generic_event("cpu-clock", default_clock_period);
    return encode_generic_event("cycles", verdict.cycles_per_second * default_clock_period / second);
}

} // namespace op

// Hardware events on machines that we do not have.
#include "daemon/events/encoding.h"
#include "daemon/run/collection_plan.h"
#include "daemon/run/period_guard.h"
#include "daemon/source/counter_set.h"
#include "daemon/source/pmu_trial.h"
#include "daemon/source/sampler.h"
#include "tests/daemon/fake_kernel.h"

#include <gmock/gmock.h>

namespace op {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using core_pmu = fake_kernel::core_pmu;

const core_pmu little{"armv8_cortex_a53", 8, {0, 1}, 1}, big{"armv8_cortex_a72", 9, {2, 3}, 2};
const core_pmu p_cores{.name = "cpu_core", .type = PERF_TYPE_RAW, .cpus = {0, 1}, .most_precise = 3};
const core_pmu e_cores{.name = "cpu_atom", .type = 10, .cpus = {2, 3}, .events_per_ns = 2, .most_precise = 2};
const core_pmu only_cpu_0{"armv7_cortex_a9", 7, {0}};

sampler sample(fake_kernel& machine, const strings& events, const std::function<void(settings&)>& change = {})
{
    collection_request request{{.events = events, .pids = {fake_kernel::task}}};
    if (change)
        change(request.chosen);
    const collection_plan plan = plan_collection(request, "x86_64", machine.system());
    return {plan.sampling, plan.pmus};
}

/// "CPU:PMU" for each open hardware event.
strings placements(fake_kernel& machine)
{
    strings found;
    for (const fake_kernel::opened_event* e : machine.hardware_events())
        found.push_back(strf("{}:{}", e->target.cpu, e->pmu->name));
    std::sort(found.begin(), found.end());
    return found;
}

std::string failure_of(const std::function<void()>& action)
{
    try {
        action();
    } catch (const error& e) {
        return e.what();
    }
    return "it did not fail";
}

TEST(two_types_of_core, both_sample_cycles_by_default)
{
    for (const auto& [first, second_type] : {std::pair(little, big), {p_cores, e_cores}}) {
        for (const bool is_privileged : {true, false}) {
            fake_kernel machine(4, {first, second_type});
            machine.allows_whole_cpus = is_privileged;
            const sampler source = sample(machine, {});
            EXPECT_EQ(source.events()[0].described.name, "cycles");
            EXPECT_THAT(placements(machine), ElementsAre("0:" + first.name, "1:" + first.name,
                                                         "2:" + second_type.name, "3:" + second_type.name));
            EXPECT_THAT(source.gaps(), IsEmpty());
        }
    }
}

TEST(period_guard, adds_an_idle_event_to_a_thread_only_while_it_lives_and_after_many_children_have_ended)
{
    fake_kernel machine(1, {only_cpu_0});
    machine.allows_whole_cpus = false;
    sampler source = sample(machine, {"cycles:1000000"});
    source.enable(true);
    period_guard guard(source, 8);
    const auto note = [&](u32 type, i32 thread) {
        guard.note(record::from(task_bytes(type, fake_kernel::task, thread, fake_kernel::task)));
    };
    constexpr i32 first_child = 1000, pool_size = 100;
    for (i32 worker = 0; worker < pool_size; ++worker)
        note(PERF_RECORD_FORK, first_child + worker);
    EXPECT_EQ(machine.hardware_events().size(), 1U);

    for (i32 worker = 0; worker < pool_size; ++worker) {
        note(PERF_RECORD_EXIT, first_child + worker);
        note(PERF_RECORD_FORK, first_child + worker);
    }
    ASSERT_EQ(machine.hardware_events().size(), 2U);
    const auto is_idle_copy = [](const fake_kernel::opened_event* e) {
        return !e->attr.inherit && !e->is_enabled && !e->attr.enable_on_exec;
    };
    EXPECT_EQ(std::ranges::count_if(machine.hardware_events(), is_idle_copy), 1);

    note(PERF_RECORD_EXIT, fake_kernel::task);
    EXPECT_EQ(machine.hardware_events().size(), 1U);
}

TEST(two_types_of_core, one_without_its_interrupt_is_found)
{
    core_pmu mute = big;
    mute.interrupts = false;
    fake_kernel machine(4, {little, mute});
    EXPECT_EQ(sample(machine, {}).events()[0].described.name, "cpu-clock");
    EXPECT_THAT(failure_of([&] { sample(machine, {"cycles:1000000"}); }),
                HasSubstr("delivers no samples on CPUs 2-3"));
    EXPECT_EQ(sample(machine, {}, [](settings& s) { s.cpus = {0, 1}; }).events()[0].described.name, "cycles");
}

TEST(two_types_of_core, a_tasks_counts_are_added_and_not_scaled)
{
    for (const auto& cores : {std::vector{little, big}, {p_cores, e_cores}}) {
        for (const char* name : {"cycles", "branch-misses", "L1-dcache-loads"}) {
            fake_kernel machine(4, cores);
            counter_set counters({{name}, {fake_kernel::task}}, machine.pmus());
            machine.run(0, 1000);
            machine.run(3, 3000);
            const count_row both = counters.take().at(0);
            EXPECT_EQ(std::tuple(both.count, both.percent_counted, both.is_scaled),
                      std::tuple(7000U, 100, false))
                << name;
            machine.run(2, 500);
            EXPECT_EQ(counters.take().at(0).count, 1000U) << name;
        }
    }
}

TEST(two_types_of_core, an_event_that_one_lacks_is_counted_on_the_other_with_a_warning)
{
    core_pmu poorer = e_cores;
    poorer.lacks = {PERF_COUNT_HW_BUS_CYCLES};
    fake_kernel machine(4, {p_cores, poorer});
    counter_set counters({{"bus-cycles"}, {fake_kernel::task}}, machine.pmus());
    machine.run(0, 1000);
    machine.run(2, 3000);
    const count_row row = counters.take().at(0);
    EXPECT_EQ(std::tuple(row.count, row.percent_counted, row.is_scaled), std::tuple(1000U, 25, false));
    EXPECT_THAT(counters.warnings(), ElementsAre(HasSubstr("bus-cycles is not counted on CPUs 2-3")));
    EXPECT_THAT(sample(machine, {"bus-cycles:100000"}).gaps(),
                ElementsAre(HasSubstr("not sampled on CPUs 2-3")));
}

TEST(two_types_of_core, a_raw_code_stays_on_one_unless_the_architecture_defines_it)
{
    fake_kernel intel(4, {e_cores, p_cores}), arm(4, {big, little});
    {
        const sampler source = sample(intel, {"r01c2:100000"});
        EXPECT_THAT(placements(intel), ElementsAre("0:cpu_core", "1:cpu_core"));
        EXPECT_THAT(source.gaps(),
                    ElementsAre(testing::AllOf(HasSubstr("CPUs 2-3"), HasSubstr("cpu_atom/rCODE/"))));
    }
    const sampler named = sample(intel, {"cpu_atom/r01c2/:100000"});
    EXPECT_THAT(placements(intel), ElementsAre("2:cpu_atom", "3:cpu_atom"));
    EXPECT_THAT(sample(arm, {"rc2:100000"}).gaps(), ElementsAre(HasSubstr("CPUs 2-3")));
    EXPECT_THAT(sample(arm, {"r11:100000"}).gaps(), IsEmpty());
}

TEST(offline_cpus, are_passed_over)
{
    for (const bool is_privileged : {true, false}) {
        fake_kernel machine(4, {p_cores, e_cores}, {1});
        machine.allows_whole_cpus = is_privileged;
        const sampler source = sample(machine, {"cycles:1000000", "cpu_core/event=0xc0/:1000000"});
        EXPECT_THAT(placements(machine), ElementsAre("0:cpu_core", "0:cpu_core", "2:cpu_atom", "3:cpu_atom"));
        EXPECT_THAT(source.gaps(), ElementsAre(HasSubstr("cpu_core/event=0xc0/ is not sampled on CPUs 2-3")));
    }
}

TEST(offline_cpus, are_sampled_once_they_come_online)
{
    fake_kernel machine(2, {little}, {1});
    sampler source = sample(machine, {"cycles:1000000"});
    source.enable(true);
    EXPECT_THAT(placements(machine), ElementsAre("0:armv8_cortex_a53"));
    machine.bring_online(1);
    source.follow_hotplug();
    EXPECT_THAT(placements(machine), ElementsAre("0:armv8_cortex_a53", "1:armv8_cortex_a53"));
    machine.run(1, 1000);
    EXPECT_EQ(source.totals_of(0).count, 1000U);
}

TEST(a_pmu_of_one_cpu, is_not_the_default_and_a_named_event_says_where_it_is_missing)
{
    fake_kernel machine(4, {only_cpu_0});
    EXPECT_EQ(sample(machine, {}).events()[0].described.name, "cpu-clock");
    EXPECT_THAT(try_pmu(machine.pmus()).problem, HasSubstr("does not serve CPUs 1-3"));
    EXPECT_EQ(sample(machine, {}, [](settings& s) { s.cpus = {0}; }).events()[0].described.name, "cycles");
    EXPECT_THAT(sample(machine, {"cycles:1000000"}).gaps(),
                ElementsAre(HasSubstr("not sampled on CPUs 1-3")));
    EXPECT_THAT(failure_of([&] { sample(machine, {"cycles:1000000"}, [](settings& s) { s.cpus = {2}; }); }),
                HasSubstr("on CPU 2"));

    counter_set counters({{"cycles"}, {fake_kernel::task}}, machine.pmus());
    machine.run(0, 1000);
    machine.run(1, 1000);
    EXPECT_EQ(counters.take().at(0).count, 1000U);
    EXPECT_THAT(counters.warnings(), ElementsAre(HasSubstr("not counted on CPUs 1-3")));
}

TEST(multiplexing, is_reported_for_cpus_tasks_and_cgroups_and_moving_between_cpus_is_none)
{
    core_pmu few = big;
    few.counters = 1;
    for (const std::string scope : {"cpus", "tasks", "cgroup"}) {
        fake_kernel machine(4, {little, few});
        machine.allows_whole_cpus = scope != "tasks";
        sampling_plan plan{
            {encode_event({"cycles", "", 100000}), encode_event({"instructions", "", 100000})}};
        if (scope == "cgroup")
            plan.cgroup_path = machine.root.path();
        else
            plan.pids = {fake_kernel::task};
        sampler source(plan, machine.pmus());
        machine.run(0, second); // before sampling is on
        source.enable(true);
        const auto complaints = [&] { return counters{{}, source.take_counter_times()}.complaints(); };
        machine.run(0, second);
        machine.run(1, second);
        EXPECT_THAT(complaints(), IsEmpty()) << scope;
        machine.run(2, 3 * second);
        EXPECT_THAT(complaints(), ElementsAre(HasSubstr("cycles had no counter for 1.50 s of CPU time (50%)"),
                                              HasSubstr("instructions had no counter")))
            << scope;
    }
}

TEST(multiplexing, scales_a_tasks_count)
{
    core_pmu few = big;
    few.counters = 1;
    fake_kernel machine(4, {little, few});
    counter_set counters({{"cycles", "branches"}, {fake_kernel::task}}, machine.pmus());
    machine.run(2, 1000);
    const count_row row = counters.take().at(1);
    EXPECT_EQ(std::tuple(row.count, row.percent_counted, row.is_scaled), std::tuple(2000U, 50, true));
}

TEST(skid, is_as_small_as_each_pmu_allows)
{
    const auto levels = [](fake_kernel& machine, const strings& events,
                           const std::function<void(settings&)>& change = {}) {
        const sampler source = sample(machine, events, change);
        std::set<unsigned> found;
        for (const fake_kernel::opened_event* e : machine.hardware_events())
            found.insert(e->attr.precise_ip);
        return found;
    };
    fake_kernel hybrid(4, {p_cores, e_cores});
    EXPECT_THAT(levels(hybrid, {}), ElementsAre(2, 3));
    const auto with_stacks = [](settings& s) { s.callgraph_depth = 8; };
    EXPECT_THAT(levels(hybrid, {}, with_stacks), ElementsAre(0));
    EXPECT_THAT(levels(hybrid, {"cycles:100000:pp"}, with_stacks), ElementsAre(2));
    EXPECT_THAT(failure_of([&] { sample(hybrid, {"cycles:100000:ppp"}); }), HasSubstr("that precisely"));
    fake_kernel guest(2, {{.name = "cpu",
                           .type = PERF_TYPE_RAW,
                           .cpus = {0, 1},
                           .most_precise = 3,
                           .precise_interrupts = false}});
    EXPECT_THAT(levels(guest, {}), ElementsAre(0));
}

TEST(cgroups, are_in_every_sample_if_the_kernel_has_them_and_cost_no_other_feature_if_not)
{
    for (const bool has_cgroup_perf : {true, false}) {
        fake_kernel machine(2, {little});
        machine.has_cgroup_perf = has_cgroup_perf;
        const sampler source = sample(machine, {});
        const perf_event_attr& attr = machine.hardware_events().at(0)->attr;
        EXPECT_EQ((attr.sample_type & sample_cgroup) != 0, has_cgroup_perf);
        EXPECT_NE(attr.read_format & read_format_lost, 0U);
    }
}

TEST(cgroups, cannot_be_separated_by_a_kernel_without_them)
{
    fake_kernel machine(2, {little});
    machine.has_cgroup_perf = false;
    EXPECT_THAT(failure_of([&] { sample(machine, {}, [](settings& s) { s.separate_cgroup = true; }); }),
                HasSubstr("--separate=cgroup needs Linux 5.7"));
}

TEST(default_event, has_the_unit_that_it_would_have_if_it_were_named)
{
    EXPECT_EQ(default_event({pmu_verdict::kind::refused}).described.unit, value_unit::nanoseconds);
    EXPECT_EQ(default_event({pmu_verdict::kind::works, "", 1'000'000'000}).described.unit,
              value_unit::events);
}

TEST(default_period, follows_the_highest_frequency_and_not_the_present_one)
{
    for (const u64 present_speed : {1U, 2U}) {
        core_pmu scaled = little;
        scaled.events_per_ns = present_speed;
        fake_kernel machine(2, {scaled});
        machine.root.write("sys/devices/system/cpu/cpu1/cpufreq/cpuinfo_max_freq", "2000000\n");
        EXPECT_EQ(default_event(try_pmu(machine.pmus())).described.count, 2 * default_clock_period);
    }
}

TEST(default_period, meets_every_phase_of_a_loop_that_runs_by_the_clock)
{
    for (const u64 loop : {100'000U, 125'000U, 250'000U, 500'000U, 1'000'000U, 2'000'000U, 4'000'000U,
                           5'000'000U, 10'000'000U, 20'000'000U}) {
        for (u64 start = 0; start < loop; start += loop / 10) {
            u64 in_first_third = 0;
            for (u64 sample = 0; sample < 600; ++sample)
                in_first_third += (start + sample * default_clock_period) % loop < loop / 3 ? 1 : 0;
            EXPECT_NEAR(static_cast<double>(in_first_third), 200, 12) << loop;
        }
    }
}

TEST(event_names, from_sysfs_are_encoded_by_their_pmus_format)
{
    fake_kernel machine(4, {p_cores, e_cores});
    const std::string devices = "sys/bus/event_source/devices/";
    machine.root.write(devices + "cpu_core/format/umask", "config:8-15\n");
    machine.root.write(devices + "cpu_core/format/edge", "config:18\n");
    machine.root.write(devices + "cpu_core/format/split", "config1:0-3,32-35\n");
    machine.root.write(devices + "cpu_core/events/mem-stores", "event=0xd0,umask=0x82\n");
    machine.root.write(devices + "cpu_atom/events/mem-stores", "event=0xd1\n");
    const auto codes = [&](const char* text) {
        return encode_event(parse_event(text, false), machine.pmus()).codes;
    };
    EXPECT_THAT(codes("MEM_STORES"), ElementsAre(event_code{10, 0xd1}, event_code{4, 0x82d0}));
    EXPECT_THAT(codes("cpu/mem-stores/"), ElementsAre(event_code{10, 0xd1}, event_code{4, 0x82d0}));
    EXPECT_THAT(codes("cpu_core/mem-stores, edge/"), ElementsAre(event_code{4, 0x482d0}));
    EXPECT_THAT(codes("cpu_core/event=0x3c,split=0xab/"), ElementsAre(event_code{4, 0x3c, 0xa0000000b}));
    EXPECT_THAT(failure_of([&] { codes("cpu_core/event=0x100/"); }), HasSubstr("does not fit"));
    EXPECT_THAT(failure_of([&] { codes("cpu_core/../"); }), HasSubstr("has no event or field"));
    EXPECT_THAT(failure_of([&] { codes("cpu/event=1/"); }), HasSubstr("only cpu_atom, cpu_core"));
    EXPECT_THAT(failure_of([&] { codes("cpu_core/event=1"); }), HasSubstr("not of the form"));
    strings specs;
    append_events(specs, "cpu/event=1,umask=2/:500, cycles:10000,msr/tsc/");
    EXPECT_THAT(specs, ElementsAre("cpu/event=1,umask=2/:500", "cycles:10000", "msr/tsc/"));
}

TEST(event_names, an_uncore_event_is_counted_once_and_never_for_a_task)
{
    fake_kernel machine(4, {p_cores, e_cores, {"uncore_imc", 20, {2}}});
    const std::string folder = machine.root.path() + "/sys/bus/event_source/devices/uncore_imc";
    std::filesystem::rename(folder + "/cpus", folder + "/cpumask");
    const counter_set counters({{"uncore_imc/event=4/"}}, machine.pmus());
    EXPECT_THAT(placements(machine), ElementsAre("2:uncore_imc"));
    EXPECT_THAT(counters.warnings(), IsEmpty());
    EXPECT_THAT(failure_of([&] {
                    counter_set({{"uncore_imc/event=4/"}, {fake_kernel::task}}, machine.pmus());
                }),
                HasSubstr("with -s"));
}

} // namespace
} // namespace op

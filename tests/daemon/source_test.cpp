#include "tests/fixtures.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace op {
namespace {

RC_GTEST_PROP(ordering, records_of_all_rings_come_out_once_and_in_order, (const std::vector<u8>& steps))
{
    std::array<laid_ring, 3> cpus;
    ring* const rings[] = {&cpus[0].reader, &cpus[1].reader, &cpus[2].reader};
    u64 written = 0, seen = 0;
    const auto drain = [&] {
        drain_in_order(rings, [&](size_t, const record& r) {
            const sample_record s = parse_sample(r, test_layout);
            ++seen;
            RC_ASSERT(s.time == seen && s.ip.value == ~seen);
            if (written == seen && steps.size() % 2 == 1 && seen % 5 == 0) { // one arrives meanwhile
                ++written;
                cpus[seen % 3].write(sample_bytes(1, ~written, written));
            }
        });
    };
    for (const u8 step : steps) {
        ++written;
        cpus[step % 3].write(sample_bytes(1, ~written, written));
        if (step % 7 == 0)
            drain();
    }
    drain();
    drain();
    RC_ASSERT(seen == written);
}

/// Refuses what a kernel of that version, as major * 100 + minor, did not have.
event_opener kernel_of_version(int version)
{
    return [version](const perf_event_attr& a, const event_target&) {
        const std::pair<bool, int> needs[] = {{(a.read_format & read_format_lost) != 0, 600},
                                              {a.cgroup != 0, 507},
                                              {a.ksymbol != 0, 501},
                                              {a.use_clockid != 0, 401},
                                              {a.mmap2 || a.comm_exec, 316},
                                              {a.config == PERF_COUNT_SW_DUMMY, 312},
                                              {a.sample_stack_user != 0, 307}};
        errno = version < 307 ? E2BIG : EINVAL;
        return std::any_of(std::begin(needs), std::end(needs),
                           [&](auto& need) { return need.first && version < need.second; })
                   ? -1
                   : open("/dev/null", O_RDONLY);
    };
}

TEST(negotiation, drops_only_what_an_old_kernel_lacks)
{
    for (const int version : {601, 510, 504, 419, 318, 314, 310, 302}) {
        perf_event_attr a{
            .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .read_format = read_format_lost};
        a.cgroup = a.ksymbol = a.use_clockid = a.mmap2 = a.comm_exec = a.mmap = 1;
        a.sample_stack_user = 64;
        ASSERT_TRUE(negotiate(a, {}, kernel_of_version(version))) << version;
        EXPECT_EQ(
            std::tuple(a.read_format != 0, a.ksymbol != 0, a.use_clockid != 0, a.mmap2 != 0,
                       a.sample_stack_user != 0, a.mmap != 0),
            std::tuple(version >= 600, version >= 501, version >= 401, version >= 316, version >= 307, true));
    }
}

TEST(pmu, cores_that_reject_or_demand_exclude_bits)
{
    const auto core = [](bool demands) {
        return [=](const perf_event_attr& a, const event_target&) {
            errno = demands ? EOPNOTSUPP : EINVAL;
            return (demands ? !a.exclude_guest
                            : a.exclude_guest || a.exclude_kernel || a.exclude_hv || a.exclude_idle)
                       ? -1
                       : open("/dev/null", O_RDONLY);
        };
    };
    perf_event_attr both = encode_event(parse_event("CPU_CYCLES:100000")).attr(),
                    user = encode_event(parse_event("cycles:100000:0:0:1")).attr();
    EXPECT_TRUE(negotiate(both, {}, core(false)));
    EXPECT_TRUE(negotiate(both, {}, core(true)));
    EXPECT_FALSE(negotiate(user, {}, core(false)));
    EXPECT_THAT(explain_refusal(EINVAL, user, {}, system_view::none()),
                testing::HasSubstr("cannot tell kernel from user"));
}

TEST(pmu, one_without_its_interrupt_is_not_the_default)
{
    const auto silent = [](auto&, auto&) { return temporary_file(std::string(1 << 17, '\0')).release(); };
    const auto undeclared = [](auto&, auto&) { return errno = EOPNOTSUPP, -1; };
    EXPECT_THAT(test_pmu(system_view::none(), silent).problem, testing::HasSubstr("delivers no samples"));
    EXPECT_THAT(test_pmu(system_view::none(), undeclared).problem, testing::HasSubstr("no interrupt"));
    EXPECT_EQ(default_event(test_pmu(system_view::none(), silent)).described.name, "cpu-clock");
}

TEST(pmu, each_type_of_core_gets_its_own)
{
    const scratch root;
    for (const auto& [name, type, cpus] :
         {std::tuple("armv8_cortex_a53", "8", "0-3"), {"armv8_cortex_a72", "9", "4,5"}})
        for (const auto& [file, text] :
             {std::pair("type", type), {"cpus", cpus}, {"events/cpu_cycles", "event=0x0011\n"}})
            root.write(strf("sys/bus/event_source/devices/{}/{}", name, file), text);
    for (const auto& [cpu, type] : {std::pair(3, 8U), {4, 9U}}) {
        perf_event_attr attr = encode_event({"cycles"}).attr();
        core_pmus(system_view(root.path())).adapt(attr, cpu);
        EXPECT_EQ(attr.type, type);
        EXPECT_EQ(attr.config, 0x11U);
    }
}

} // namespace
} // namespace op

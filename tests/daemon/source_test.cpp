#include "daemon/events/encoding.h"
#include "daemon/source/attr_flags.h"
#include "daemon/source/negotiate.h"
#include "daemon/source/pmu_trial.h"
#include "daemon/source/refusal.h"
#include "tests/fixtures.h"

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

TEST(ring, a_loss_starts_before_the_short_records_that_still_fitted)
{
    laid_ring laid;
    const std::string lost = laid_record(PERF_RECORD_LOST, 0, with_trailer(std::string(16, '\0')));
    laid.write(lost);
    for (u64 time = 1; time <= 90; ++time)
        laid.write(sample_bytes(1, 0, time));
    laid.reader.catch_up();
    EXPECT_FALSE(laid.reader.may_have_overflowed(laid.reader.position()));
    for (u64 time = 91; time <= 120; ++time)
        laid.write(sample_bytes(1, 0, time));
    laid.write(lost + sample_bytes(1, 0, 5000));
    laid.reader.catch_up();
    EXPECT_TRUE(laid.reader.may_have_overflowed(laid.reader.position()));
    EXPECT_EQ(laid.reader.time_before_loss(), 120U);
}

/// A kernel that does nothing but judge attributes: the rule gives an errno, or 0.
class judging_kernel final : public perf_kernel {
public:
    explicit judging_kernel(std::function<int(const perf_event_attr&)> rule) : rule_(std::move(rule)) {}

    unique_fd open(const perf_event_attr& attr, const event_target&) override
    {
        errno = rule_(attr);
        return errno != 0 ? unique_fd() : temporary_file("");
    }
    event_reading read(int) override { return {}; }
    void enable(int, bool) override {}
    bool share_ring(int, int) override { return true; }
    void ignore_thread(int, i32) override {}
    bool work_on(int, i64, const std::function<bool()>&) override { return true; }

private:
    std::function<int(const perf_event_attr&)> rule_;
};

/// Refuses what a kernel of that version, as major * 100 + minor, did not have.
judging_kernel kernel_of_version(int version)
{
    return judging_kernel([version](const perf_event_attr& a) {
        const std::pair<bool, int> needs[] = {{(a.read_format & read_format_lost) != 0, 600},
                                              {has_attr_flag(a, attr_flag::cgroup), 507},
                                              {has_attr_flag(a, attr_flag::ksymbol), 501},
                                              {a.use_clockid != 0, 401},
                                              {a.mmap2 || a.comm_exec, 316},
                                              {a.config == PERF_COUNT_SW_DUMMY, 312},
                                              {a.sample_stack_user != 0, 307}};
        const auto is_lacking = [&](auto& need) { return need.first && version < need.second; };
        if (std::none_of(std::begin(needs), std::end(needs), is_lacking))
            return 0;
        return version < 307 ? E2BIG : EINVAL;
    });
}

TEST(negotiation, drops_only_what_an_old_kernel_lacks)
{
    for (const int version : {601, 510, 504, 419, 318, 314, 310, 302}) {
        perf_event_attr a{
            .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .read_format = read_format_lost};
        set_attr_flag(a, attr_flag::cgroup, true);
        set_attr_flag(a, attr_flag::ksymbol, true);
        a.use_clockid = a.mmap2 = a.comm_exec = a.mmap = 1;
        a.sample_stack_user = 64;
        judging_kernel kernel = kernel_of_version(version);
        ASSERT_TRUE(negotiate(kernel, a, {})) << version;
        EXPECT_EQ(
            std::tuple(a.read_format != 0, has_attr_flag(a, attr_flag::ksymbol), a.use_clockid != 0,
                       a.mmap2 != 0, a.sample_stack_user != 0, a.mmap != 0),
            std::tuple(version >= 600, version >= 501, version >= 401, version >= 316, version >= 307, true));
    }
}

TEST(negotiation, drops_kernel_code_only_for_a_task_and_only_if_the_caller_allows_it)
{
    judging_kernel paranoid([](auto& attr) { return attr.exclude_kernel ? 0 : EACCES; });
    const event_target task{event_target::calling_thread};
    const event_target whole_cpu{event_target::every_task, 0};
    perf_event_attr attr{.sample_type = PERF_SAMPLE_CALLCHAIN};
    EXPECT_EQ(negotiate(paranoid, attr, task).refusal, EACCES);
    EXPECT_EQ(negotiate(paranoid, attr, whole_cpu, {.kernel_code = true}).refusal, EACCES);
    EXPECT_FALSE(attr.exclude_kernel);

    const open_result opened = negotiate(paranoid, attr, task, {.kernel_code = true});
    EXPECT_TRUE(opened);
    EXPECT_TRUE(opened.was_denied_kernel);
    EXPECT_TRUE(attr.exclude_callchain_kernel);
}

TEST(negotiation, gets_a_plain_user_an_event_on_a_kernel_without_cgroups)
{
    judging_kernel kernel([](auto& attr) {
        if ((attr.sample_type & sample_cgroup) != 0)
            return EINVAL;
        return attr.exclude_kernel ? 0 : EACCES;
    });
    perf_event_attr attr{.sample_type = PERF_SAMPLE_IP | sample_cgroup};
    EXPECT_TRUE(
        negotiate(kernel, attr, {event_target::calling_thread}, {.kernel_code = true, .cgroup = true}));
    EXPECT_EQ(attr.sample_type, PERF_SAMPLE_IP);
}

TEST(pmu, cores_that_reject_or_demand_exclude_bits)
{
    judging_kernel demanding([](auto& a) { return a.exclude_guest ? 0 : EOPNOTSUPP; });
    judging_kernel rejecting([](auto& a) {
        return a.exclude_guest || a.exclude_kernel || a.exclude_hv || a.exclude_idle ? EINVAL : 0;
    });
    perf_event_attr both = encode_event(parse_event("CPU_CYCLES:100000")).attr(),
                    user = encode_event(parse_event("cycles:100000:0:0:1")).attr();
    EXPECT_TRUE(negotiate(rejecting, both, {}));
    EXPECT_TRUE(negotiate(demanding, both, {}));
    EXPECT_FALSE(negotiate(rejecting, user, {}));
    EXPECT_THAT(explain_refusal(EINVAL, user, {}, system_view::none()),
                testing::HasSubstr("cannot tell kernel from user"));
}

TEST(pmu, one_that_declares_no_interrupt_is_not_the_default)
{
    judging_kernel undeclared([](auto&) { return EOPNOTSUPP; });
    const pmu_verdict verdict = try_pmu(pmu_map(system_view("/dev/null", undeclared)));
    EXPECT_THAT(verdict.problem, testing::HasSubstr("no interrupt"));
    EXPECT_EQ(default_event(verdict).described.name, "cpu-clock");
    EXPECT_EQ(default_event(verdict).described.unit, value_unit::nanoseconds);
}

} // namespace
} // namespace op

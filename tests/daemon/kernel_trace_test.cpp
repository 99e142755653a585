#include "daemon/count/running_handlers.h"
#include "daemon/source/stack_allowance.h"
#include "daemon/track/kernel_callers.h"
#include "libop/model/event.h"
#include "libutil++/base/bytes.h"

#include <gtest/gtest.h>

namespace op {
namespace {

constexpr std::string_view format_of_an_arm_tracepoint = R"(name: sample
ID: 77
format:
	field:unsigned short common_type;	offset:0;	size:2;	signed:0;

	field:char comm[4];	offset:4;	size:4;	signed:0;
	field:long ret;	offset:8;	size:4;	signed:1;
	field:const void * ptr;	offset:12;	size:4;	signed:0;
	field:__data_loc char[] name;	offset:16;	size:4;	signed:0;

print fmt: "field:%d; ID: 5", REC->ret
)";

TEST(tracepoint, reads_fields_where_its_format_puts_them)
{
    const tracepoint parsed = parse_tracepoint_format("test:sample", format_of_an_arm_tracepoint);
    const std::string raw = byte_writer()
                                .put(u32{77})
                                .raw("full")
                                .put(i32{-2})
                                .put(u32{0xc0001000})
                                .put(u32{5 << 16 | 20})
                                .raw("eth0")
                                .put(u8{0})
                                .data;
    EXPECT_EQ(parsed.id, 77U);
    EXPECT_EQ(parsed.numeric_fields(), (strings{"ret", "ptr"}));
    EXPECT_EQ(parsed.field("comm").text_in(raw), "full");
    EXPECT_EQ(static_cast<i64>(parsed.field("ret").number_in(raw)), -2);
    EXPECT_EQ(parsed.field("PTR").number_in(raw), 0xc0001000U);
    EXPECT_EQ(parsed.field("name").text_in(raw), "eth0");
    EXPECT_THROW(parsed.field("name").text_in(raw.substr(0, 22)), error);
}

TEST(tracepoint, is_told_from_an_event_with_a_mistyped_count)
{
    EXPECT_EQ(five_fields(parse_event("sched:sched_switch")), "sched:sched_switch:1:0:1:1");
    EXPECT_EQ(five_fields(parse_event("9p:9p_client_req:5")), "9p:9p_client_req:5:0:1:1");
    EXPECT_EQ(parse_event("skl::INST_RETIRED:5000").name, "skl::INST_RETIRED");
    for (const char* typo : {"cycles:100k", "cycles:1_000", "cycles:1e6"})
        EXPECT_THROW(parse_event(typo), error) << typo;
}

TEST(tracepoint, has_its_callers_from_where_an_arm_kernels_walk_is_right)
{
    const auto corrected = [](std::string_view machine, std::vector<u64> chain) {
        drop_false_start_of_chain(kernel_architecture(machine), chain);
        return chain;
    };
    using chain = std::vector<u64>;
    EXPECT_EQ(corrected("armv7l", {1, 9, 1, 2, 3}), (chain{1, 2, 3}));
    EXPECT_EQ(corrected("armv7l", {1, 9, 8}), (chain{1}));
    EXPECT_EQ(corrected("aarch64", {1, 1, 2}), (chain{1, 2}));
    EXPECT_EQ(corrected("aarch64", {1, 2}), (chain{1, 2}));
    EXPECT_EQ(corrected("x86_64", {1, 1, 2}), (chain{1, 1, 2}));
}

class handlers_of_a_cpu : public testing::Test {
protected:
    const handler_kind device_{.runs_as = handler_kind::level::device,
                               .subject = {.kind = trace_field::shape::array, .size = 4}};
    const handler_kind softirq_{.runs_as = handler_kind::level::softirq, .subject = {.size = 1}};
    const std::string tasklet_softirq_ = "\6";
    running_handlers cpu_;
    strings ended_;
    const running_handlers::receiver note_ = [this](std::span<const running_handler> chain, u64 own_time) {
        ended_.push_back(
            strf("{} {:x} depth {}: {}", chain.back().name, chain.back().address, chain.size(), own_time));
    };
};

TEST_F(handlers_of_a_cpu, each_get_the_time_in_their_own_code)
{
    cpu_.exit(device_, 5, note_); // sampling began inside it
    cpu_.enter(softirq_, tasklet_softirq_, 100);
    cpu_.enter_tasklet(0xa, 110, note_);
    cpu_.name_device_handler(0xd);
    cpu_.enter(device_, "eth0", 120);
    EXPECT_EQ(cpu_.name_of_innermost(/*is_hard=*/true), "eth0");
    cpu_.exit(device_, 150, note_);
    EXPECT_EQ(cpu_.name_of_innermost(/*is_hard=*/true), "");
    EXPECT_EQ(cpu_.name_of_innermost(/*is_hard=*/false), "TASKLET softirq");
    cpu_.enter_tasklet(0xb, 200, note_);
    cpu_.exit(softirq_, 207, note_);
    EXPECT_EQ(ended_, (strings{"eth0 d depth 1: 30", "TASKLET softirq a depth 2: 60",
                               "TASKLET softirq b depth 2: 7", "TASKLET softirq 0 depth 1: 10"}));
}

TEST_F(handlers_of_a_cpu, never_take_the_function_of_the_handler_before)
{
    cpu_.enter(device_, "eth0", 0);
    cpu_.name_device_handler(0xd);
    cpu_.exit(device_, 1, note_);
    cpu_.enter(device_, "uart", 2);
    cpu_.exit(device_, 4, note_);
    EXPECT_EQ(ended_, (strings{"eth0 d depth 1: 1", "uart 0 depth 1: 2"}));
}

TEST(stack_allowance, passes_a_burst_and_then_its_rate)
{
    const auto copies_in_ten_seconds = [](i64 switches_per_millisecond) {
        stack_allowance allowance(1000);
        i64 copies = 0;
        for (i64 now = 0; now < 10 * second; now += millisecond) {
            const i64 wanted = allowance.allows(now) ? switches_per_millisecond : 0;
            for (i64 copy = 0; copy < wanted; ++copy)
                allowance.spend_one();
            copies += wanted;
        }
        return static_cast<double>(copies);
    };
    EXPECT_EQ(copies_in_ten_seconds(1), 10'000);
    EXPECT_NEAR(copies_in_ten_seconds(100), 11'000, 200);
}

} // namespace
} // namespace op

// How stack copies follow what the stacks need.
#include "daemon/run/collection_plan.h"
#include "daemon/source/sampler.h"
#include "tests/daemon/fake_kernel.h"

#include <gmock/gmock.h>

namespace op {
namespace {

/// Drains every 10 ms, of one thread that is sampled at 4 kHz.
struct sized_copies : testing::Test {
    static constexpr u32 full = 32256;
    static constexpr u64 samples_in_a_drain = 40;
    i64 now = 0;
    copy_sizer sizer{full, now};
    u64 cut = 0;

    void run_for(i64 duration, u32 stack_bytes)
    {
        for (const i64 end = now + duration; now < end;) {
            now += 10 * millisecond;
            const bool fits = stack_bytes < sizer.size();
            cut += fits ? 0 : samples_in_a_drain;
            sizer.update({samples_in_a_drain, fits ? stack_bytes : stack_need::more_than_copied}, now);
        }
    }
};

TEST_F(sized_copies, shrink_after_a_trial_and_keep_room_to_spare)
{
    run_for(200 * millisecond, 4000);
    EXPECT_EQ(sizer.size(), full);
    run_for(100 * millisecond, 4000);
    EXPECT_EQ(sizer.size(), 6144U);
}

TEST_F(sized_copies, stay_full_where_little_would_be_saved_or_little_is_known)
{
    run_for(second, 20'000);
    EXPECT_EQ(sizer.size(), full);
    run_for(second, 100'000);
    EXPECT_EQ(sizer.size(), full);

    copy_sizer seldom_sampled(full, 0);
    seldom_sampled.update({499, 100}, 100 * second);
    EXPECT_EQ(seldom_sampled.size(), full);
}

TEST_F(sized_copies, grow_ahead_of_a_stack_that_deepens_slowly)
{
    run_for(second, 200);
    for (u32 bytes = 200; bytes < 30'000; bytes += 500)
        run_for(10 * millisecond, bytes);
    EXPECT_EQ(cut, 0U);
}

TEST_F(sized_copies, cut_ever_fewer_stacks_of_a_job_with_deep_phases)
{
    for (int phase = 0; phase < 1000; ++phase) {
        run_for(3 * second, 200);
        run_for(100 * millisecond, 28'000);
    }
    EXPECT_EQ(cut, 2 * samples_in_a_drain); // after trials of 0.25 and 1 s; one of 4 s meets a deep phase
}

struct resized_streams : testing::Test {
    fake_kernel machine{1, {{"cpu", PERF_TYPE_RAW, {0}}}};

    stream_set open(const std::string& event, u32 stack_size = 0)
    {
        collection_request request{{.events = {event}, .pids = {fake_kernel::task}}};
        request.chosen.callgraph_depth = 64;
        request.chosen.stack_size = stack_size;
        const collection_plan plan = plan_collection(request, "x86_64", machine.system());
        return {plan.sampling, plan.pmus};
    }

    std::vector<u32> sizes_of_enabled_events()
    {
        std::vector<u32> sizes;
        for (const fake_kernel::opened_event* event : machine.hardware_events())
            if (event->is_enabled)
                sizes.push_back(event->attr.sample_stack_user);
        return sizes;
    }
};

TEST_F(resized_streams, have_one_event_enabled_at_a_time_and_lose_no_count)
{
    stream_set streams = open("cycles:100000");
    streams.enable(true);
    for (const u32 size : {2048U, 4096U, streams.plan().stack_size, 1024U}) {
        streams.resize_copies(size);
        EXPECT_THAT(sizes_of_enabled_events(), testing::ElementsAre(size));
        machine.run(0, 1000);
    }
    EXPECT_EQ(streams.find(0, 0)->read_totals(machine).count, 4000U);
    EXPECT_EQ(machine.hardware_events().size(), 2U);

    streams.enable(false);
    streams.resize_copies(8192);
    EXPECT_THAT(sizes_of_enabled_events(), testing::IsEmpty());
    streams.enable(true);
    EXPECT_THAT(sizes_of_enabled_events(), testing::ElementsAre(8192));
}

TEST_F(resized_streams, keep_full_copies_if_the_kernel_refuses_another_event)
{
    stream_set streams = open("cycles:100000");
    streams.enable(true);
    machine.allows_whole_cpus = false;
    streams.resize_copies(2048);
    EXPECT_THAT(sizes_of_enabled_events(), testing::ElementsAre(streams.plan().stack_size));
}

TEST_F(resized_streams, exist_only_for_frequent_samples_of_whole_cpus_without_a_given_size)
{
    EXPECT_TRUE(open("cycles:100000").can_resize_copies());
    EXPECT_FALSE(open("cycles:1000000").can_resize_copies());
    EXPECT_FALSE(open("cycles:100000", 16384).can_resize_copies());
    machine.allows_whole_cpus = false;
    EXPECT_FALSE(open("cycles:100000").can_resize_copies());
}

} // namespace
} // namespace op

#include "daemon/system/file_call.h"
#include "daemon/system/file_pool.h"
#include "libutil++/base/error.h"
#include "libutil++/os/process.h"

#include <future>

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

namespace op {
namespace {

constexpr i64 short_stall = 20 * millisecond, for_ever = 3600 * second;

/// Jobs block on it as on a hung file system, until it is opened.
class gate {
public:
    auto job()
    {
        return [opened = opened_, started = started_] {
            ++*started;
            opened.wait();
            return 7;
        };
    }
    int started() const { return *started_; }
    void open() { opening_.set_value(); }

private:
    std::promise<void> opening_;
    std::shared_future<void> opened_ = opening_.get_future();
    std::shared_ptr<std::atomic<int>> started_ = std::make_shared<std::atomic<int>>(0);
};

TEST(file_call, runs_on_the_calling_thread_unless_that_has_a_patience)
{
    EXPECT_EQ(try_file_call(101, is_in_file_pool), false);
    const file_patience patience(for_ever);
    EXPECT_EQ(try_file_call(101, is_in_file_pool), true);
}

TEST(file_call, runs_as_nicely_as_its_caller)
{
    const auto niceness = [] { return getpriority(PRIO_PROCESS, 0); };
    const auto call_as_the_nicest = [&] {
        setpriority(PRIO_PROCESS, 0, 19);
        const file_patience patience(for_ever);
        return try_file_call(110, niceness);
    };
    const file_patience patience(for_ever);
    EXPECT_EQ(try_file_call(110, niceness), niceness());
    EXPECT_EQ(std::async(std::launch::async, call_as_the_nicest).get(), 19);
    const bool may_raise_priority = geteuid() == 0;
    if (may_raise_priority) {
        EXPECT_EQ(try_file_call(110, niceness), niceness());
    }
}

TEST(file_call, hands_an_exception_to_the_caller)
{
    const file_patience patience(for_ever);
    EXPECT_THROW(try_file_call(102, []() -> int { fail("no"); }), error);
}

TEST(file_call, that_blocks_is_given_up_and_its_late_result_can_be_taken)
{
    gate hang;
    const file_patience patience(short_stall);
    auto call = start_file_call(103, hang.job());
    EXPECT_FALSE(call.wait());
    hang.open();
    const file_patience longer(for_ever);
    ASSERT_TRUE(call.wait());
    EXPECT_EQ(call.take(), 7);
}

TEST(file_call, is_given_up_in_a_hurry_if_it_blocks_or_computes_for_long)
{
    gate hang;
    const file_patience patience(short_stall * 100, [] { return true; });
    EXPECT_EQ(try_file_call(104, hang.job()), std::nullopt);
    hang.open();

    const auto may_end = std::make_shared<std::atomic<bool>>(false);
    const auto compute = [may_end] {
        while (!*may_end) {
        }
        return 1;
    };
    EXPECT_EQ(try_file_call(105, compute), std::nullopt);
    *may_end = true;
}

TEST(file_call, that_computes_is_waited_for_when_there_is_no_hurry)
{
    const file_patience patience(second, [] { return false; });
    const auto compute = [] {
        const i64 end = thread_cpu_time() + 60 * millisecond;
        while (thread_cpu_time() < end) {
        }
        return 1;
    };
    EXPECT_EQ(try_file_call(106, compute), 1);
}

TEST(file_call, a_hung_device_takes_only_a_few_threads_and_holds_up_no_other)
{
    gate hang;
    std::vector<file_call<int>> calls;
    {
        const file_patience patience(short_stall);
        for (size_t n = 0; n < 2 * file_pool::most_threads; ++n) {
            calls.push_back(start_file_call(107, hang.job()));
            ASSERT_FALSE(calls.back().wait());
        }
    }
    const file_patience patience(for_ever);
    EXPECT_EQ(try_file_call(108, [] { return 1; }), 1);
    while (try_file_call(108, [] { return enter_device(107); }) == true)
        sleep_for(short_stall);

    // Those that are dropped while they queue never run.
    constexpr size_t kept = file_pool::most_jobs_of_a_device + 1;
    calls.erase(calls.begin() + kept, calls.end());
    hang.open();
    for (const file_call<int>& call : calls)
        EXPECT_TRUE(call.wait());
    EXPECT_EQ(hang.started(), kept);
}

TEST(file_call, stuck_tasks_leave_threads_for_file_systems)
{
    gate hang;
    {
        const file_patience patience(short_stall / 10);
        for (i32 task = 1; task <= static_cast<i32>(file_pool::most_threads); ++task)
            ASSERT_EQ(try_file_call(task_as_device(task), hang.job()), std::nullopt);
    }
    const file_patience patience(for_ever);
    EXPECT_EQ(try_file_call(109, [] { return 1; }), 1);
    EXPECT_LE(hang.started(), file_pool::most_threads / 2);
    hang.open();
}

} // namespace
} // namespace op

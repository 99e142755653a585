#include "tests/fixtures.h"

#include <gmock/gmock.h>

namespace op {
namespace {

using testing::Pair;
using testing::UnorderedElementsAre;

/// A converter on a made-up /proc, with process 5 running /bin/app.
struct labelling : testing::Test {
    scratch root;
    settings chosen;
    std::optional<converter> pipeline;
    u64 now = 0;

    void feed(const strings& records)
    {
        if (!pipeline) {
            pipeline.emplace(conversion{chosen, test_info().events, "x86_64"}, system_view(root.path()),
                             no_binaries(), kernel_space("kernel", "none"));
            feed({exec_bytes(5, "app"), mapping_bytes(5, 0x1000, 0x1000, 0, "/bin/app")});
        }
        for (const std::string& bytes : records)
            pipeline->receive(record::from(bytes), {test_layout, 0, 0});
    }

    std::string sample_of(i32 tid, i32 pid = 5) const
    {
        return laid_record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
                           byte_writer().put<u64>(0x1000).put(pid).put(tid).put(now).data);
    }

    static std::string renaming(i32 tid, std::string_view name)
    {
        return laid_record(PERF_RECORD_COMM, 0, with_trailer(byte_writer().put(5).put(tid).raw(name).data));
    }

    /// Ends the interval.
    std::map<std::string, u64> samples_by(std::string_view key)
    {
        const sample_set samples = pipeline->take().samples;
        const std::vector<u64> totals = samples.totals_by_context(samples.contexts.size());
        std::map<std::string, u64> found;
        for (u32 number = 0; number < totals.size(); ++number)
            found[std::string(samples.contexts[number].labels[key])] += totals[number];
        return found;
    }
};

TEST_F(labelling, gives_a_sample_the_name_that_its_thread_had_at_that_time)
{
    feed({sample_of(5), task_bytes(PERF_RECORD_FORK, 5, 6, 5), sample_of(6), renaming(6, "reader"),
          sample_of(6), sample_of(5), renaming(6, "writer"), sample_of(6),
          task_bytes(PERF_RECORD_EXIT, 5, 6, 5), sample_of(6), task_bytes(PERF_RECORD_FORK, 5, 6, 5),
          sample_of(6), sample_of(7)});
    EXPECT_THAT(samples_by(label_key::thread),
                UnorderedElementsAre(Pair("app", 4), Pair("reader", 1), Pair("writer", 2), Pair("", 1)));
}

TEST_F(labelling, folds_one_programs_names_without_those_of_others)
{
    constexpr u32 names = 3 * context_limiter::most_sets_for_one_program;
    for (u32 number = 0; number < names; ++number)
        feed({renaming(5, strf("job-{}", number)), sample_of(5)});
    feed({renaming(5, "job-7"), sample_of(5), exec_bytes(9, "quiet"),
          mapping_bytes(9, 0x1000, 0x1000, 0, "/bin/quiet"), sample_of(9, 9)});
    const std::map<std::string, u64> found = samples_by(label_key::thread);
    EXPECT_EQ(found.size(), context_limiter::most_sets_for_one_program + 2);
    EXPECT_EQ(found.at("[other]"), names - context_limiter::most_sets_for_one_program);
    EXPECT_EQ(found.at("job-7"), 2U);
    EXPECT_EQ(found.at("quiet"), 1U);

    feed({renaming(5, "later"), sample_of(5)});
    EXPECT_THAT(samples_by(label_key::thread), UnorderedElementsAre(Pair("later", 1)));
}

TEST_F(labelling, follows_the_cgroup_in_proc_where_samples_carry_none)
{
    root.write("proc/5/cgroup", "4:memory:/elsewhere\n0::/first\n");
    feed({sample_of(5)});
    root.write("proc/5/cgroup", "3:perf_event:/second\n0::/first\n");
    now += second;
    feed({sample_of(5), sample_of(5)});
    std::filesystem::remove_all(root.path() + "/proc/5");
    now += second;
    feed({sample_of(5)});
    EXPECT_THAT(samples_by(label_key::cgroup), UnorderedElementsAre(Pair("/first", 1), Pair("/second", 3)));
}

TEST_F(labelling, reads_proc_through_the_main_thread_when_the_sampled_one_has_gone)
{
    root.write("proc/5/cgroup", "0::/service\n");
    feed({task_bytes(PERF_RECORD_FORK, 5, 6, 5), sample_of(6)});
    EXPECT_THAT(samples_by(label_key::cgroup), UnorderedElementsAre(Pair("/service", 1)));
}

TEST(context_limiter, bounds_all_sets_and_keeps_what_reports_separate)
{
    context_limiter limiter(false);
    interner<context> contexts;
    constexpr i32 cpus = 8;
    for (i32 number = 0; number < 12'000; ++number) {
        context wanted;
        wanted.labels.set_number(label_key::cpu, number % cpus).set(label_key::executable, "/bin/app");
        wanted.labels.set_number(label_key::thread, number).set(label_key::cgroup, strf("/{}", number));
        const label_set given = contexts[limiter.add(wanted, contexts)].labels;
        ASSERT_EQ(given.number(label_key::cpu), number % cpus);
        ASSERT_EQ(given[label_key::executable], "/bin/app");
        for (const std::string_view key : {label_key::thread, label_key::cgroup})
            ASSERT_TRUE(given[key] == wanted.labels[key] || given[key] == folded_label_value);
    }
    EXPECT_EQ(contexts.size(), 2 * context_limiter::most_sets + 2 * cpus);
}

} // namespace
} // namespace op

// Which function a JIT file names at a sample's time, and whose files are believed.
#include "libutil++/os/process.h"
#include "tests/daemon/jit_fixture.h"

#include <gmock/gmock.h>

namespace op {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class jit_times : public testing::Test {
protected:
    static constexpr bool map = false, dump = true;
    static constexpr u64 code = 0x10000000;
    static u64 now() { return static_cast<u64>(monotonic_now()); }

    /// Before laid_jit looks at it. The process started just now.
    void lay_proc_entry(std::string_view timens_offsets = "")
    {
        const std::string folder = place.path() + "/proc/7";
        std::filesystem::create_directories(folder);
        const i64 ticks = (wall_now() - boot_time()) / (second / sysconf(_SC_CLK_TCK));
        std::ofstream(folder + "/stat")
            << strf("7 (app) R 1 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 {} 0 0 0 0 0 0 0\n", ticks);
        std::ofstream(folder + "/timens_offsets") << timens_offsets;
    }

    /// Two functions take turns at an address, and a third has one to itself. Gives the names of a sample in
    /// each.
    strings names_with_clock(laid_jit& process, const std::function<u64()>& stamp, u64 flags = 0)
    {
        std::string records = laid_dump_header(flags) + laid_code_record(stamp(), code + 16, 8, "alone");
        records += laid_code_record(stamp(), code, 8, "first");
        sleep_for(5 * millisecond);
        const u64 in_first = now();
        sleep_for(5 * millisecond);
        records += laid_code_record(stamp(), code, 8, "second");
        process.append(dump, records);
        strings names = process.names_at({code + 16, code}, in_first);
        names.push_back(process.names_at({code}, now() + 3600 * second)[0]);
        return names;
    }

    scratch place;
    std::shared_ptr<jit_budget> budget = std::make_shared<jit_budget>();
};

TEST_F(jit_times, the_cpus_counter_is_converted)
{
    if (!read_cpu_counter())
        GTEST_SKIP() << "this architecture has no such counter";
    lay_proc_entry();
    laid_jit process(place, budget);
    const auto counter = [] { return read_cpu_counter().value_or(0); };
    EXPECT_THAT(names_with_clock(process, counter, 1), ElementsAre("alone", "first", "second"));
    EXPECT_EQ(process.source.description().problem, "");
}

TEST_F(jit_times, a_time_namespace_is_allowed_for)
{
    const std::pair<const char*, i64> offsets[] = {{"monotonic 500 7\nboottime 1 0\n", 500 * second + 7},
                                                   {"monotonic  -1 500000000\n", -second / 2}};
    for (const auto& offset : offsets) {
        lay_proc_entry(offset.first);
        laid_jit process(place, budget);
        const auto shifted = [&] { return static_cast<u64>(monotonic_now() + offset.second); };
        EXPECT_THAT(names_with_clock(process, shifted), ElementsAre("alone", "first", "second"));
    }
}

TEST_F(jit_times, any_other_clock_names_only_what_is_unambiguous)
{
    const std::function<u64()> clocks[] = {[] { return static_cast<u64>(wall_now()); }, [] { return u64{0}; },
                                           [] { return now() / 1000; }, [] { return UINT64_MAX; }};
    for (const auto& clock : clocks) {
        for (const u64 flags : {0, 1}) {
            lay_proc_entry();
            laid_jit process(place, budget);
            EXPECT_THAT(names_with_clock(process, clock, flags), ElementsAre("alone", "", "second"));
            EXPECT_THAT(process.source.description().problem, HasSubstr("use CLOCK_MONOTONIC"));
        }
    }
}

TEST_F(jit_times, a_child_ignores_later_records_whose_clock_is_unmatched)
{
    laid_jit parent(place, budget, 7);
    parent.append(dump, laid_dump_header() + laid_code_record(0, code, 8, "inherited"));
    const jit_inheritance inherited = parent.source.bequeath(3, 1);
    parent.append(dump, laid_code_record(0, code, 8, "later"));
    EXPECT_THAT(laid_jit(place, budget, 8, inherited).names_at({code}, 4), ElementsAre("inherited"));
}

TEST_F(jit_times, a_late_dump_names_the_function_that_had_all_samples_of_an_address)
{
    laid_jit process(place, budget);
    process.append(dump, laid_dump_header());
    const std::vector<jit_address> early = process.sample({code, code + 16}, 10);
    process.next_interval();
    const std::vector<jit_address> late = process.sample({code + 16, code + 32}, 30);
    std::string records;
    for (const u64 start : {code, code + 16, code + 32})
        records += laid_code_record(5, start, 8, "old");
    for (const u64 start : {code, code + 16, code + 32})
        records += laid_code_record(20, start, 8, "new");
    process.append(dump, records);
    process.next_interval();
    process.finish();
    EXPECT_EQ(process.name_at(early[0]), "old");
    EXPECT_EQ(process.name_at(early[1]), "");
    EXPECT_EQ(process.name_at(late[0]), "");
    EXPECT_EQ(process.name_at(late[1]), "new");
    EXPECT_THAT(process.source.description().problem, HasSubstr("took turns"));
}

TEST_F(jit_times, a_late_map_does_not_name_an_address_that_it_reuses)
{
    laid_jit process(place, budget);
    const std::vector<jit_address> counted = process.sample({code, code + 16}, 10);
    process.append(map, laid_map_line(code, 8, "old") + laid_map_line(code + 16, 8, "only") +
                            laid_map_line(code, 8, "new") + laid_map_line(code + 16, 8, "only"));
    process.next_interval();
    process.finish();
    EXPECT_EQ(process.name_at(counted[0]), "");
    EXPECT_EQ(process.name_at(counted[1]), "only");
    EXPECT_THAT(process.source.description().problem, HasSubstr("took turns"));
}

TEST_F(jit_times, files_of_earlier_users_are_believed_and_those_of_others_are_not)
{
    lay_proc_entry();
    std::ofstream(place.path() + "/proc/7/uid_map") << "1 100001 65535\n  0  100000  1\n";
    jit_writer writer;
    writer.read_start(system_view(place.path()), 7, 7);
    writer.read_users("Uid:\t1000\t33\t33\t33\n");
    writer.read_users("Uid:\t1000\t44\t44\t44\n");
    const auto may_own = [&](uid_t owner, mode_t mode = 0644, nlink_t links = 1) {
        struct stat file {};
        file.st_uid = owner;
        file.st_mode = mode;
        file.st_nlink = links;
        return writer.may_own(file);
    };
    EXPECT_THAT((std::vector{may_own(33), may_own(44), may_own(0), may_own(100000)}), Each(true));
    EXPECT_THAT((std::vector{may_own(1000), may_own(100001), may_own(0, 0666), may_own(0, 0644, 2)}),
                Each(false));
}

/// The distance at which the first of these rows ends up.
u64 first_line_at(const std::vector<u64>& rows, const line_evidence& evidence, bool is_from_v8 = false)
{
    byte_writer out;
    out.put<u64>(0x1000).put<u64>(rows.size());
    for (const u64 distance : rows)
        out.put(0x1000 + distance).put<u32>(1).put<u32>(0).raw("f.c").put<u8>(0);
    const std::string record = laid_dump_record(2, 0, out.data);
    return parse_jitdump_lines(record, {.is_from_v8 = is_from_v8}, "f", evidence).at(0).distance;
}

TEST(jit_lines, the_bias_for_perf_is_found_from_evidence)
{
    EXPECT_EQ(first_line_at({0x40, 0x44}, {5}), 0U);           // past the code's end
    EXPECT_EQ(first_line_at({0x48, 0x90}, {0x60, true}), 8U);  // likewise
    EXPECT_EQ(first_line_at({0x40, 0x50}, {0x200}), 0U);       // LLVM's first row
    EXPECT_EQ(first_line_at({0x48, 0x50}, {0x200}, true), 8U); // V8
    EXPECT_EQ(first_line_at({0x48, 0x50}, {0x200}), 0x48U);
    EXPECT_EQ(first_line_at({0x40, 0x50}, {0x200, true}), 0x40U);
    EXPECT_EQ(first_line_at({8, 0x50}, {0x200}, true), 8U); // a V8 without the bias
}

} // namespace
} // namespace op

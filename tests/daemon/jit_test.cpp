// What JIT files name, and the bounds on the memory that this takes.
#include "tests/daemon/jit_fixture.h"

#include <random>

#include <gmock/gmock.h>

namespace op {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class jit_names : public testing::Test {
protected:
    static constexpr bool map = false, dump = true;
    static constexpr u64 code = 0x10000000;
    /// Of a sample that is surely later than the last write to a map.
    static u64 after_writing() { return static_cast<u64>(monotonic_now() + 3600 * second); }

    static std::string numbered_functions(bool is_dump, u64 count)
    {
        std::string bytes = is_dump ? laid_dump_header() : "";
        for (u64 n = 0; n < count; ++n)
            bytes += is_dump ? laid_code_record(1, code + 16 * n, 8, strf("f{}", n))
                             : laid_map_line(code + 16 * n, 8, strf("f{}", n));
        return bytes;
    }
    static std::vector<u64> numbered_addresses(u64 count)
    {
        std::vector<u64> addresses;
        for (u64 n = 0; n < count; ++n)
            addresses.push_back(code + 16 * n);
        return addresses;
    }
    static size_t bytes_of(const std::map<u64, saved_symbol>& symbols)
    {
        size_t bytes = 0;
        for (const auto& [start, saved] : symbols) {
            bytes += saved.function.name.size() + saved.code.size();
            for (const auto& row : saved.lines)
                bytes += sizeof row + row.second.file.size();
        }
        return bytes;
    }

    scratch place;
    std::shared_ptr<jit_budget> budget = std::make_shared<jit_budget>();
    std::shared_ptr<jit_budget> tight = std::make_shared<jit_budget>(tight_jit_limits());
};

/// Every function that was announced, and whether it is still whole.
struct jit_model {
    struct function {
        u64 start, end;
        std::string name;
    };
    std::vector<function> live;

    void add(const function& added)
    {
        std::erase_if(live,
                      [&](const function& old) { return old.start < added.end && added.start < old.end; });
        live.push_back(added);
    }
    std::string name_at(u64 address) const
    {
        for (const function& one : live)
            if (address >= one.start && address < one.end)
                return one.name;
        return "";
    }
};

TEST_F(jit_names, an_index_that_forgets_still_names_what_a_model_names)
{
    for (unsigned seed = 0; seed < 10; ++seed) {
        const bool is_dump = seed % 2 == 0;
        std::mt19937 random(seed);
        laid_jit process(place, tight);
        process.append(is_dump, is_dump ? laid_dump_header() : "");
        jit_model model;
        std::vector<std::pair<jit_address, std::string>> counted;
        u64 time = after_writing(), number = 0;
        for (int round = 0; round < 20; ++round) {
            time += 100 * second; // which pays for the searches
            std::string bytes;
            for (int n = 0; n < 15; ++n) {
                const u64 start = code + random() % 3000, size = 1 + random() % 40;
                const std::string name = strf("f{}", ++number);
                bytes +=
                    is_dump ? laid_code_record(time, start, size, name) : laid_map_line(start, size, name);
                model.add({start, start + size, name});
            }
            process.append(is_dump, bytes);
            std::vector<u64> addresses;
            for (int n = 0; n < 10; ++n)
                addresses.push_back(code + random() % 3000);
            for (const jit_address location : process.sample(addresses, time)) {
                const std::string name = model.name_at(location.address.value);
                ASSERT_EQ(process.name_at(location), name) << "seed " << seed;
                if (!name.empty())
                    counted.emplace_back(location, name);
            }
            ASSERT_LE(tight->indexed_ranges->total(), 16U);
            process.next_interval();
        }
        ASSERT_GT(counted.size(), 30U);
        for (const auto& [location, name] : counted) // no later symbol has come in its way
            ASSERT_EQ(process.name_at(location), name) << "seed " << seed;
    }
}

TEST_F(jit_names, a_function_from_long_ago_is_named_when_it_gets_hot)
{
    for (const bool is_dump : {map, dump}) {
        laid_jit process(place, budget);
        process.append(is_dump, numbered_functions(is_dump, 40'000));
        EXPECT_THAT(process.names_at({code + 16 * 39'999}, after_writing()), ElementsAre("f39999"));
        EXPECT_LE(budget->indexed_ranges->total(), budget->limits.indexed_ranges.each);
        EXPECT_THAT(process.names_at({code + 16 * 3, code + 16 * 3 + 8}, after_writing()),
                    ElementsAre("f3", ""));
        EXPECT_EQ(process.source.description().problem, "");
    }
}

TEST_F(jit_names, searches_are_rationed_and_say_so)
{
    laid_jit process(place, tight);
    std::string lines;
    for (u64 n = 0; n < 2000; ++n) // far apart in the file, and close together in memory
        lines += laid_map_line(code + 16 * (n * 619 % 2000), 8, std::string(2000, 'x'));
    process.append(map, lines);
    const u64 time = after_writing();
    const strings names = process.names_at(numbered_addresses(400), time);
    ASSERT_EQ(names.back(), "");
    EXPECT_THAT(process.source.description().problem, HasSubstr("reads again"));
    EXPECT_NE(process.names_at({code + 16 * 399}, time + 60 * second)[0], "");
}

TEST_F(jit_names, many_processes_share_one_bound)
{
    const auto shared = std::make_shared<jit_budget>(jit_limits{.indexed_ranges = {500, 2000}});
    std::deque<laid_jit> processes;
    for (i32 pid = 1; pid <= 30; ++pid) {
        laid_jit& process = processes.emplace_back(place, shared, pid);
        process.append(map, numbered_functions(map, 450));
        EXPECT_THAT(process.names_at({code + 16 * 200}, after_writing()), ElementsAre("f200"));
        EXPECT_LE(shared->indexed_ranges->total(),
                  2000 + 16 * processes.size()); // each may always have a few
    }
    for (laid_jit& idle : processes)
        idle.finish();
    EXPECT_LE(shared->indexed_ranges->total(), 1000U);
    processes.clear();
    EXPECT_EQ(shared->indexed_ranges->total(), 0U);
}

TEST_F(jit_names, an_intervals_names_are_bounded_and_the_first_process_cannot_take_all)
{
    constexpr size_t total = 400'000;
    const auto shared = std::make_shared<jit_budget>(jit_limits{.names = {total, total}});
    const jit_interval interval(1, shared->limits);
    std::string lines;
    for (u64 n = 0; n < 100; ++n)
        lines += laid_map_line(code + 16 * n, 8, std::string(10'000, 'x'));
    size_t bytes = 0;
    for (i32 pid = 1; pid <= 20; ++pid) {
        laid_jit process(place, shared, pid);
        process.use_interval(interval);
        process.append(map, lines);
        const strings names = process.names_at(numbered_addresses(100), after_writing());
        if (pid <= 2) {
            EXPECT_EQ(names.front().size(), longest_jit_name);
        }
        EXPECT_EQ(names.back(), "");
        EXPECT_THAT(process.source.description().problem, HasSubstr("limit for one interval"));
        bytes += bytes_of(process.symbols);
    }
    EXPECT_LE(bytes, total);
}

TEST_F(jit_names, lines_and_code_give_way_to_names)
{
    laid_jit process(place, budget);
    std::string records = laid_dump_header();
    records += laid_lines_record(code, 3, "small.js") + laid_code_record(1, code, 8, "small");
    std::vector<u64> addresses{code};
    for (u64 n = 1; n <= 40; ++n) {
        addresses.push_back(code + (n << 20));
        records += laid_lines_record(addresses.back(), n == 1 ? 16384 : 100, std::string(4000, 'f'));
        records += laid_code_record(1, addresses.back(), 200'000, "large");
    }
    process.append(dump, records);
    const std::vector<jit_address> locations = process.sample(addresses, 2);
    EXPECT_EQ(process.name_at(locations[1]), "large");
    EXPECT_EQ(process.name_at(locations.back()), "large");
    EXPECT_LE(bytes_of(process.symbols), budget->limits.lines_and_code.each + 1000);
    const saved_symbol& small = process.symbols.at(code);
    EXPECT_EQ(small.code, "cccccccc");
    ASSERT_EQ(small.lines.size(), 3U);
    EXPECT_EQ(small.lines[2], (std::pair<u64, source_line>{2, {"small.js", 3}}));
}

TEST_F(jit_names, lines_and_code_count_towards_what_is_held_for_a_full_disk)
{
    sample_counts held;
    saved_symbol& saved = held.images.emplace_back().symbols[0];
    const size_t of_a_name = held.rough_size();
    saved.code.resize(256 << 10);
    const size_t with_code = held.rough_size();
    EXPECT_GT(with_code, of_a_name + 1000);
    saved.lines.assign(1000, {0, {std::string(1000, 'f'), 1}});
    EXPECT_GT(held.rough_size(), with_code + 1000);
}

TEST_F(jit_names, a_sparse_map_is_skipped_over)
{
    laid_jit process(place, budget);
    process.append(map, laid_map_line(code, 8, "before"));
    std::filesystem::resize_file(process.path_of(map), u64{1} << 40);
    process.append(map, "\n" + laid_map_line(code + 16, 8, "after"));
    EXPECT_THAT(process.names_at({code, code + 16}, after_writing()), ElementsAre("before", "after"));
    EXPECT_THAT(process.source.description().problem, HasSubstr("64 KB"));
}

TEST_F(jit_names, nothing_is_named_after_a_damaged_record)
{
    laid_jit process(place, budget);
    process.append(dump, numbered_functions(dump, 1) + laid_code_record(5, code + 16, 8, "next"));
    process.append(dump, std::string(100, '\0'));
    EXPECT_THAT(process.names_at({code}, 2), ElementsAre("f0"));
    EXPECT_THAT(process.names_at({code, code + 16}, 6), Each(""));
    EXPECT_THAT(process.source.description().problem, HasSubstr("impossible size"));
}

TEST_F(jit_names, a_function_keeps_its_name_when_it_moves)
{
    laid_jit process(place, budget);
    process.append(dump, numbered_functions(dump, 1) + laid_move_record(5, code, code + 100, 8));
    EXPECT_THAT(process.names_at({code}, 4), ElementsAre("f0"));
    EXPECT_THAT(process.names_at({code, code + 100}, 5), ElementsAre("", "f0"));
}

TEST_F(jit_names, a_map_does_not_name_samples_from_before_a_change)
{
    laid_jit process(place, budget);
    process.append(map, laid_map_line(code, 8, "old") + laid_map_line(code, 8, "new"));
    EXPECT_THAT(process.names_at({code}, 1), ElementsAre(""));
    EXPECT_THAT(process.source.description().problem, HasSubstr("does not say when"));
    EXPECT_THAT(process.names_at({code}, after_writing()), ElementsAre("new"));
}

TEST_F(jit_names, a_map_may_be_written_anew_or_deleted)
{
    laid_jit process(place, budget);
    process.append(map, laid_map_line(code, 8, "stays") + laid_map_line(code + 16, 8, "goes"));
    const jit_address before = process.sample({code}, 1)[0];
    std::ofstream(process.path_of(map))
        << laid_map_line(code + 32, 8, "comes") + laid_map_line(code, 8, "stays");
    process.next_interval();
    EXPECT_EQ(process.sample({code}, 2)[0].generation, before.generation);
    std::filesystem::remove(process.path_of(map));
    EXPECT_THAT(process.names_at({code, code + 16, code + 32}, 3), ElementsAre("stays", "", "comes"));
    EXPECT_THAT(process.source.description().problem, HasSubstr("written anew"));
}

TEST_F(jit_names, samples_that_could_not_wait_get_their_names_later)
{
    laid_jit process(place, budget);
    process.append(dump, numbered_functions(dump, 2) + laid_code_record(5, code + 16, 8, "successor"));
    const std::pair<u64, u64> frames[] = {{code, 2}, {code + 16, 2}, {code + 1, 6}, {code + 17, 6}};
    for (const auto& [address, time] : frames)
        process.source.ask(runtime_address(address), time);
    process.source.stop_waiting();
    std::vector<jit_address> locations;
    for (const auto& [address, time] : frames)
        locations.push_back(process.take_location(address));
    EXPECT_EQ(process.name_at(locations[0]), "");
    EXPECT_THAT(process.source.description().problem, HasSubstr("not read in time"));

    process.next_interval();
    process.finish();
    strings names;
    for (const jit_address location : locations)
        names.push_back(process.name_at(location));
    EXPECT_THAT(names, ElementsAre("f0", "", "f0", "")); // two functions took turns at the other address
    EXPECT_EQ(budget->late_frames->total(), 0U);
}

TEST_F(jit_names, generations_never_run_out)
{
    laid_jit process(place, budget);
    process.append(dump, laid_dump_header());
    const u64 first_instance = process.source.description().instance;
    u64 time = 0;
    for (int interval = 0; interval < 4; ++interval) {
        std::string records;
        for (int n = 0; n < 9000; ++n) {
            records += laid_code_record(++time, code, 8, strf("f{}", interval));
            process.source.ask(runtime_address(code), time);
        }
        process.append(dump, records);
        process.finish();
        process.symbols.clear();
        while (process.source.answers() != 0)
            ASSERT_EQ(process.name_at(process.take_location(code)), strf("f{}", interval));
        process.next_interval();
    }
    EXPECT_NE(process.source.description().instance, first_instance);
}

TEST_F(jit_names, a_child_has_its_ancestors_functions_from_before_each_fork)
{
    for (const bool is_dump : {map, dump}) {
        laid_jit parent(place, budget, 7);
        parent.append(is_dump, numbered_functions(is_dump, 2));
        const jit_inheritance inherited = parent.source.bequeath(3, 1);
        parent.append(is_dump,
                      is_dump ? laid_code_record(4, code, 8, "later") : laid_map_line(code, 8, "later"));
        laid_jit child(place, budget, 8, inherited);
        child.append(map, laid_map_line(code + 16, 8, "own"));
        EXPECT_THAT(child.names_at({code, code + 16}, after_writing()), ElementsAre("f0", "own"));
        laid_jit grandchild(place, budget, 9, child.source.bequeath(5, 2));
        EXPECT_THAT(grandchild.names_at({code, code + 16}, 6), ElementsAre("f0", "own"));
    }
}

TEST_F(jit_names, descriptors_are_bounded)
{
    const auto shared = std::make_shared<jit_budget>(jit_limits{.open_files = 8});
    const size_t open_before = list_folder("/proc/self/fd").size();
    std::deque<laid_jit> processes;
    for (i32 pid = 1; pid <= 12; ++pid) {
        processes.emplace_back(place, shared, pid).append(map, numbered_functions(map, 1));
        EXPECT_THAT(processes.back().names_at({code}, 1), ElementsAre(pid <= 6 ? "f0" : "")) << pid;
    }
    EXPECT_EQ(list_folder("/proc/self/fd").size(), open_before + 8);
    EXPECT_THAT(processes.back().source.description().problem, HasSubstr("limit of 8 open JIT files"));
    processes.pop_front();
    EXPECT_THAT(processes.back().names_at({code}, 2), ElementsAre("f0"));
}

TEST_F(jit_names, an_image_is_private_if_its_file_or_that_files_folder_is)
{
    const std::tuple<mode_t, mode_t, bool> cases[] = {
        {0644, 0755, false}, {0640, 0755, true}, {0644, 0700, true}};
    for (const bool is_dump : {map, dump}) {
        for (const auto& [file_mode, folder_mode, is_private] : cases) {
            laid_jit process(place, budget);
            const std::string path = process.path_of(is_dump);
            chmod(folder_of(path).c_str(), folder_mode);
            process.append(is_dump, numbered_functions(is_dump, 1));
            chmod(path.c_str(), file_mode);
            EXPECT_THAT(process.names_at({code}, 2), ElementsAre("f0"));
            EXPECT_EQ(process.source.description().is_private, is_private) << is_dump << ' ' << folder_mode;
        }
    }
}

} // namespace
} // namespace op

#include "tests/fixtures.h"

#include <gmock/gmock.h>

namespace op {
namespace {

struct attribution : testing::Test {
    scratch root;
    std::optional<converter> pipeline;

    void feed(const strings& records)
    {
        const system_view system(root.path());
        if (!pipeline)
            pipeline.emplace(conversion{{}, test_info().events, "armv7l"}, system, no_binaries(),
                             kernel_space(system, {}));
        pipeline->begin_pass();
        for (const std::string& bytes : records)
            pipeline->receive(record::from(bytes), {test_layout, 0, 0});
    }

    /// "APP IMAGE SECTION+OFFSET SYMBOL" for each place.
    strings places()
    {
        strings found;
        const sample_set samples = pipeline->take().samples;
        for (const image_samples& one : samples.images) {
            for (const auto& entry : one.counts.entries()) {
                std::string name;
                for (const auto& [start, saved] : one.symbols)
                    name += saved.function.contains(link_address(entry.place)) ? saved.function.name : "";
                found.push_back(strf("{} {} {}+{:x} {}",
                                     samples.contexts[entry.context].labels[label_key::executable],
                                     one.image.name, one.image.section, entry.place, name));
            }
        }
        return found;
    }

    void load_module(const std::string& name, int uevent)
    {
        root.write("proc/modules", name + " 4096 0 - Live 0xbf000000\n");
        root.overwrite("sys/kernel/uevent_seqnum", std::to_string(uevent));
        root.write(strf("sys/module/{}/sections/.text", name), "0xbf000000");
    }
};

TEST_F(attribution, follows_fork_exec_remapping_and_pid_reuse)
{
    feed({exec_bytes(5, "a"), mapping_bytes(5, 0x1000, 0x3000, 0x10000, "/a"),
          mapping_bytes(5, 0x2000, 0x1000, 0, "/b.so"), task_bytes(PERF_RECORD_FORK, 6, 6, 5),
          sample_bytes(6, 0x3004), sample_bytes(6, 0x2008), exec_bytes(6, "c"),
          mapping_bytes(6, 0x1000, 0x1000, 0, "/c"), sample_bytes(6, 0x1001), sample_bytes(6, 0x3004),
          task_bytes(PERF_RECORD_EXIT, 6, 6, 5), task_bytes(PERF_RECORD_FORK, 6, 6, 5),
          sample_bytes(6, 0x1002), sample_bytes(5, 0xffff0fc4)});
    EXPECT_THAT(places(),
                testing::UnorderedElementsAre("/a /a +12004 ", "/a /b.so +8 ", "/c /c +1 ",
                                              "/c (unknown) +0 ", "/a /a +10002 ", "/a [vectors] +fc4 "));
}

TEST(overload, shortens_stacks_first_and_then_counts_what_it_drops)
{
    // Anonymous code, with a chain of 40 frame pointers.
    constexpr u64 code = 0x1000, stack = 0x7000, depth = 40;
    record_layout layout = test_layout;
    layout.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    layout.user_registers = 0x1c0; // bp, sp, ip
    byte_writer body;
    body.put(code)
        .put(5)
        .put(5)
        .put<u64>(0)
        .put<u64>(PERF_SAMPLE_REGS_ABI_64)
        .put(stack)
        .put(stack)
        .put(code);
    body.put(16 * depth);
    for (u64 level = 1; level <= depth; ++level)
        body.put(stack + 16 * level).put(code + level);
    const std::string sample =
        laid_record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, body.put(16 * depth).data);

    const auto outcome = [&](double fill) {
        conversion how{{}, test_info().events, "x86_64"};
        how.chosen.callgraph_depth = 100;
        converter pipeline(how, system_view::none(), no_binaries(), kernel_space("kernel", "none"));
        for (const std::string& bytes : {exec_bytes(5, "a"), mapping_bytes(5, 0x100000, 0x1000, 0, "/a"),
                                         mapping_bytes(5, code, 0x1000, 0, "//anon"), sample})
            pipeline.receive(record::from(bytes), {layout, 0, fill});
        const sample_set s = pipeline.take().samples;
        const auto end =
            s.stacks.size() > 1 ? s.frames[s.stacks[1].label].where.as_stack_end() : stack_end::whole;
        return std::tuple(s.stacks.size() - 1, end, s.total(), s.trouble[counter::shed_samples]);
    };
    EXPECT_EQ(outcome(0.3), std::tuple(depth + 2, stack_end::copy_too_short, 1U, 0U));
    EXPECT_EQ(outcome(0.7), std::tuple(17U, stack_end::overloaded, 1U, 0U));
    EXPECT_EQ(outcome(0.95), std::tuple(0U, stack_end::whole, 0U, 1U));
}

TEST_F(attribution, forgets_a_process_only_when_its_last_thread_has_gone)
{
    feed({exec_bytes(5, "a"), task_bytes(PERF_RECORD_FORK, 5, 7, 5), task_bytes(PERF_RECORD_EXIT, 5, 5, 1)});
    for (const size_t left : {1U, 0U}) {
        for (int pass = 0; pass < 5; ++pass)
            feed({});
        EXPECT_EQ(pipeline->processes().size(), left);
        feed({task_bytes(PERF_RECORD_EXIT, 5, 7, 1)});
    }
}

TEST_F(attribution, places_kernel_samples_by_a_given_range_where_kallsyms_is_hidden)
{
    root.write("proc/kallsyms", "00000000 T _stext\n00000000 T work\n");
    settings chosen{.vmlinux = "/boot/vmlinux", .kernel_range = "c0008000,c0800000"};
    const system_view system(root.path());
    pipeline.emplace(conversion{chosen, test_info().events, "armv7l"}, system, no_binaries(),
                     kernel_space(system, chosen));
    feed({sample_bytes(-1, 0xc0008104, 0, PERF_RECORD_MISC_KERNEL),
          sample_bytes(-1, 0xbf000010, 0, PERF_RECORD_MISC_KERNEL)});
    EXPECT_THAT(places(),
                testing::UnorderedElementsAre(" /boot/vmlinux .text+104 ", " (other kernel code) +0 "));
}

TEST_F(attribution, tells_modules_at_one_address_apart_and_guesses_nothing_between)
{
    root.write("proc/kallsyms", "c0000000 T _stext\nc0000100 T work\nc0000200 D _etext\nbf000000 t "
                                "one\t[first]\nbf000000 t two\t[second]\n");
    const auto in_kernel = [](u64 ip) { return sample_bytes(-1, ip, 0, PERF_RECORD_MISC_KERNEL); };
    load_module("first", 1);
    for (const char* freed :
         {".init.text", ".ARM.exidx.init.text"}) // of a module whose init code lay where this one is now
        root.write(strf("sys/module/older/sections/{}", freed), "0xbf000008");
    root.write("proc/modules", "first 4096 0 - Live 0xbf000000\nolder 4096 0 - Live 0xbf100000\n");
    feed({in_kernel(0xc0000104), in_kernel(0xbf000010), in_kernel(0xbe000000)});
    load_module("second", 3);
    feed({in_kernel(0xbf000020)});
    feed({in_kernel(0xbf000030)});
    EXPECT_THAT(places(), testing::UnorderedElementsAre(" /proc/kallsyms _stext+104 work",
                                                        " first .text+10 one", " (other kernel code) +0 ",
                                                        " (changing module) +0 ", " second .text+30 two"));
}

class module_init_code : public attribution {
protected:
    /// Takes one sample in the init code of a module that is loading, and gives its image.
    image sampled_image(const std::string& more_symbols)
    {
        root.write("proc/kallsyms",
                   "c0000000 T _stext\nc0000200 D _etext\nbf000000 t one\t[first]\n" + more_symbols);
        load_module("first", 1);
        root.write("proc/modules", "first 4096 0 - Loading 0xbf000000\n");
        root.write("sys/module/first/sections/.init.text", "0xbf100000");
        feed({sample_bytes(-1, 0xbf100010, 0, PERF_RECORD_MISC_KERNEL)});

        const sample_set samples = pipeline->take().samples;
        EXPECT_EQ(samples.images.size(), 1U);
        EXPECT_TRUE(samples.images.at(0).symbols.empty());
        return samples.images.at(0).image;
    }
};

TEST_F(module_init_code, is_said_to_be_freed_if_kallsyms_no_longer_lists_it)
{
    EXPECT_THAT(sampled_image("").problem, testing::HasSubstr("freed the module's init code"));
}

TEST_F(module_init_code, is_not_said_to_be_freed_if_its_names_were_read_in_time)
{
    // The sample lies before the only symbol, so it has no name for another reason.
    EXPECT_EQ(sampled_image("bf100020 t first_init\t[first]\n").problem, "");
}

} // namespace
} // namespace op

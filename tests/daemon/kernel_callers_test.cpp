#include "tests/daemon/kernel_fixture.h"

namespace op {
namespace {

/// Addresses count from `text_`.
struct kernel_stack : laid_kernel {
    static constexpr u64 system_call = 0xc0, interrupt = 0x140, outer = 0x210, caller = 0x310, leaf = 0x410,
                         leafs_cold_part = 0x510, memchr = 0x610, on_a_page = 0x1000;

    /// The frames of one sample, innermost first, and "[REASON]" if it is cut.
    std::string walk(const std::string& machine, u64 link, const std::vector<u64>& chain)
    {
        const u64 text = machine == "armv7l" ? 0xc0000000 : 0xffff800008000000;
        std::string symbols;
        for (const auto& [offset, name] :
             std::vector<std::pair<u64, std::string>>{{0, "_stext"},
                                                      {0xac, "__idmap_text_end"},
                                                      {0xac, "__entry_text_start"},
                                                      {0xc0, "ret_fast_syscall"},
                                                      {0x100, "irq"},
                                                      {0x200, "__entry_text_end"},
                                                      {0x200, "outer"},
                                                      {0x300, "caller"},
                                                      {0x400, "leaf"},
                                                      {0x500, "leaf.cold"},
                                                      {0x600, "memchr"},
                                                      {0x700, "large"},
                                                      {0x2000, "_etext"}})
            symbols += strf("{:x} T {}\n", text + offset, name);
        start(symbols);
        conversion how{{}, test_info().events, machine};
        how.chosen.callgraph_depth = deepest_stack;
        converter pipeline(how, system_view(root.path()), no_binaries(), std::move(*kernel));

        record_layout layout = test_layout;
        layout.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_INTR;
        layout.interrupt_registers = kernel_architecture(machine).perf.link_register_mask | 1;
        byte_writer body;
        body.put(text + chain[0]).put(-1).put(-1).put<u64>(0);
        body.put<u64>(chain.size() + 1).put<u64>(PERF_CONTEXT_KERNEL);
        for (const u64 offset : chain)
            body.put(text + offset);
        body.put<u64>(PERF_SAMPLE_REGS_ABI_64).put<u64>(0).put(text + link);
        const std::string bytes = laid_record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, body.data);
        pipeline.receive(record::from(bytes), {layout, 0, 0});
        return names_of(pipeline.take().samples);
    }

    static std::string names_of(const sample_set& samples)
    {
        strings names;
        for (auto node = static_cast<u32>(samples.stacks.size() - 1); node != 0; --node) {
            const frame& place = samples.frames[samples.stacks[node].label];
            const image_samples& holder = samples.images[place.image];
            names.push_back(holder.image.kind == image_kind::truncated ? strf("[{}]", place.where.bits())
                                                                       : "?");
            for (const auto& [start, saved] : holder.symbols)
                if (saved.function.contains(link_address(place.where.bits())))
                    names.back() = saved.function.name;
        }
        return join(names, " ");
    }

    static std::string mark(stack_end end) { return strf(" [{}]", static_cast<int>(end)); }
};

TEST_F(kernel_stack, on_arm64_gets_a_leafs_caller_from_the_link_register)
{
    EXPECT_EQ(walk("aarch64", caller, {leaf, outer}), "leaf caller outer");
    const u64 signature = u64{0x35} << 56;
    EXPECT_EQ(walk("aarch64", caller - signature, {leaf, outer}), "leaf caller outer");
}

TEST_F(kernel_stack, on_arm64_gets_nothing_from_a_link_register_that_is_not_the_caller)
{
    const u64 function_pointer = caller - 0x10, data = 0x100004;
    for (const u64 link : {outer, leaf - 4, leafs_cold_part, function_pointer, on_a_page, data})
        EXPECT_EQ(walk("aarch64", link, {leaf, outer}), "leaf outer") << link;
}

TEST_F(kernel_stack, names_a_label_and_an_interrupted_function_and_not_the_code_before_them)
{
    EXPECT_EQ(walk("armv7l", 0, {leaf, outer, system_call}), "leaf outer ret_fast_syscall");
    EXPECT_EQ(walk("aarch64", leaf, {leaf, interrupt, caller - 0x10, outer}), "leaf irq caller outer");
    EXPECT_EQ(walk("aarch64", leaf, {leaf, caller - 0x10}), "leaf outer"); // a call that never returns
}

TEST_F(kernel_stack, on_arm_is_corrected_only_where_the_link_register_is_certain)
{
    const std::string cut = mark(stack_end::bad_frame);
    const u64 first_instruction = leaf - 0x10, garbage = 0x100004;
    EXPECT_EQ(walk("armv7l", caller, {first_instruction, garbage}), "leaf caller" + cut);
    EXPECT_EQ(walk("armv7l", caller, {first_instruction, outer, system_call}), "leaf caller" + cut);
    EXPECT_EQ(walk("armv7l", outer, {first_instruction, outer, system_call}), "leaf outer ret_fast_syscall");
    EXPECT_EQ(walk("armv7l", caller, {memchr}), "memchr caller" + cut);
    EXPECT_EQ(walk("armv7l", caller, {leaf}), "leaf" + cut);
    EXPECT_EQ(walk("armv7l", caller, {leaf, outer, garbage}), "leaf outer" + cut);
    EXPECT_EQ(walk("armv7l", caller, {leaf, outer, system_call}), "leaf outer ret_fast_syscall");
}

TEST_F(kernel_stack, is_marked_at_the_limit_that_the_sysctl_sets)
{
    const auto is_marked = [&](size_t frames) {
        return walk("aarch64", leaf, std::vector(frames, leaf)).ends_with(mark(stack_end::kernel_walk_limit));
    };
    EXPECT_TRUE(is_marked(127));
    for (const size_t limit : {20U, 300U}) {
        root.write("proc/sys/kernel/perf_event_max_stack", strf("{}\n", limit));
        EXPECT_TRUE(is_marked(limit));
        EXPECT_FALSE(is_marked(limit - 1));
    }
    EXPECT_FALSE(is_marked(127));
}

TEST(sample_fields, the_cgroup_is_found_behind_the_interrupt_registers)
{
    record_layout layout{PERF_SAMPLE_WEIGHT | PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_PHYS_ADDR | sample_cgroup};
    layout.interrupt_registers = 0x101;
    byte_writer body;
    for (const u64 word : {5, 2, 10, 11, 6, 77})
        body.put(word);
    const std::string bytes = laid_record(PERF_RECORD_SAMPLE, 0, body.data);
    const sample_record s = parse_sample(record::from(bytes), layout);
    EXPECT_EQ(s.interrupt_registers, body.data.substr(16, 16));
    EXPECT_EQ(s.cgroup, 77U);
}

} // namespace
} // namespace op

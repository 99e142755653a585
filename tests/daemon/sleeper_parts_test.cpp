// The parts that read the stack of a sleeping thread, on hand-laid input.
#include "daemon/track/sleeping_stack.h"
#include "daemon/unwind/x86_decode.h"
#include "tests/daemon/kernel_fixture.h"

namespace op {
namespace {

using namespace std::string_literals;

TEST(x86_decoder, agrees_with_objdump_on_the_size_of_each_instruction_in_libc)
{
    const std::string path(trim(output_of("cc -print-file-name=libc.so.6")));
    const std::string listing = output_of("objdump -dw -j .text " + path);
    if (listing.find("elf64-x86-64") == std::string::npos)
        GTEST_SKIP() << "this is no x86-64 machine";
    strings wrong;
    for (std::string_view rest = listing; !rest.empty();) {
        const std::string_view line = take_until(rest, '\n');
        std::string_view fields = line;
        take_until(fields, '\t');
        std::string_view hex = take_until(fields, '\t');
        std::string code;
        while (const std::optional<u64> byte = parse_number(take_word(hex), 16))
            code += static_cast<char>(*byte);
        const bool has_fwait_joined = code.starts_with('\x9b');
        if (!code.empty() && !has_fwait_joined &&
            decode_x86_64(code).value_or(x86_instruction()).size != code.size())
            wrong.emplace_back(line);
    }
    EXPECT_THAT(wrong, testing::IsEmpty());
}

/// fp - sp at the first instruction of `rest`, in a function that has saved rbp and has set it.
std::optional<u64> x86_distance(const std::string& start, const std::string& rest)
{
    const std::string before = "\x55\x48\x89\xe5" + start; // push %rbp; mov %rsp, %rbp
    return distance_from_sp_to_fp(before + rest, before.size(), decode_x86_64_for_frame);
}

TEST(frame_extent, follows_x86_64_code_and_refuses_a_frame_that_varies)
{
    const std::string call = "\xe8\0\0\0\0"s, leave_ret = "\xc9\xc3", push_rbx = "\x53";
    const std::string sub_32 = "\x48\x83\xec\x20", sub_rax = "\x48\x29\xc4", align = "\x48\x83\xe4\xe0";
    EXPECT_EQ(x86_distance("", call + leave_ret), 0);
    EXPECT_EQ(x86_distance(push_rbx + sub_32 + push_rbx, call + leave_ret), 48);
    EXPECT_EQ(x86_distance(sub_32 + "\x74\x02" + leave_ret, call), 32) << "je over an epilogue";
    EXPECT_EQ(x86_distance(sub_32 + "\xff\xe0" + leave_ret, call), 32) << "the second case of a switch";

    EXPECT_EQ(x86_distance(sub_rax, call), std::nullopt);
    EXPECT_EQ(x86_distance(align, call), std::nullopt);
    EXPECT_EQ(x86_distance("", call + sub_rax + "\xeb\xf6"), std::nullopt) << "alloca() later in a loop";
    EXPECT_EQ(x86_distance(sub_32 + "\x75\xfa", call), std::nullopt) << "a loop that probes the stack";
    EXPECT_EQ(x86_distance("\x06", call), std::nullopt) << "no instruction";
    EXPECT_EQ(x86_distance(leave_ret, call), std::nullopt);
}

std::string instruction_bytes(std::initializer_list<u32> words)
{
    byte_writer code;
    for (const u32 word : words)
        code.put(word);
    return code.data;
}

/// fp - sp at the last instruction.
template <frame_decoder Decode>
std::optional<u64> distance_at_last(std::initializer_list<u32> words)
{
    const std::string code = instruction_bytes(words);
    return distance_from_sp_to_fp(code, code.size() - 1, Decode);
}

TEST(frame_extent, follows_arm_code)
{
    const auto distance_at_end = distance_at_last<decode_arm_for_frame>;
    constexpr u32 push_fp_lr = 0xe92d4800, add_fp_sp_4 = 0xe28db004, sub_sp_16 = 0xe24dd010,
                  sub_sp_r3 = 0xe04dd003;
    constexpr u32 beq_over_two = 0x0a000001, sub_sp_fp_4 = 0xe24bd004, pop_fp_pc = 0xe8bd8800,
                  bl = 0xeb000000;
    EXPECT_EQ(distance_at_end({push_fp_lr, add_fp_sp_4, sub_sp_16, beq_over_two, sub_sp_fp_4, pop_fp_pc, bl}),
              20);
    EXPECT_EQ(distance_at_end({push_fp_lr, add_fp_sp_4, sub_sp_r3, bl}), std::nullopt);
}

TEST(frame_extent, follows_arm64_code)
{
    const auto distance_at_end = distance_at_last<decode_arm64_for_frame>;
    constexpr u32 push_record = 0xa9bf7bfd, pop_record = 0xa8c17bfd, mov_fp_sp = 0x910003fd;
    constexpr u32 add_fp_sp_48 = 0x9100c3fd, sub_sp_4096 = 0xd14007ff, sub_sp_x0 = 0xcb2063ff;
    constexpr u32 push_x19_x20 = 0xa9bf53f3, cbz_over_two = 0xb4000060, ret = 0xd65f03c0, bl = 0x94000000;
    EXPECT_EQ(distance_at_end({add_fp_sp_48, bl}), 48);
    EXPECT_EQ(distance_at_end({push_record, mov_fp_sp, push_x19_x20, sub_sp_4096, bl}), 4112);
    EXPECT_EQ(distance_at_end({push_record, mov_fp_sp, cbz_over_two, pop_record, ret, bl}), 0);
    EXPECT_EQ(distance_at_end({push_record, mov_fp_sp, sub_sp_x0, bl}), std::nullopt);
}

TEST(call_tracer, follows_a_plt_stub_to_where_its_got_slot_points)
{
    const std::string code = instruction_bytes({
        0x90000010, // adrp x16, 0
        0xf9408211, // ldr x17, [x16, #0x100]
        0x91040210, // add x16, x16, #0x100
        0xd61f0220, // br x17
        0xd4000001, // 0x10: svc 0
        0xd65f03c0, // ret
    });
    for (const u64 bound_to : {u64{0x10}, u64{0x14}}) {
        const process_text text{
            [&](link_address at, size_t size) {
                return at.value < code.size() ? code.substr(at.value, size) : "";
            },
            [&](u64 slot) { return slot == 0x100 ? std::optional(bound_to) : std::nullopt; }};
        call_tracer::findings found;
        EXPECT_EQ(call_tracer(arm64_rules, text, found).reaches_directly(0, 0x10), bound_to == 0x10);
    }
}

TEST(sleeping_task, parses_each_form_of_the_syscall_file)
{
    const task_syscall in_call = parse_task_syscall("7 0x1 0x2 0x3 0x4 0x5 0x6 0x7ff0 0x401000\n").value();
    EXPECT_THAT(in_call.arguments, testing::ElementsAre(1, 2, 3, 4, 5, 6));
    EXPECT_EQ(std::pair(in_call.sp, in_call.pc), std::pair(u64{0x7ff0}, u64{0x401000}));
    EXPECT_EQ(parse_task_syscall("-1 0x7ff0 0x401000\n").value().pc, 0x401000);
    for (const char* text : {"running\n", "", "7 0x1", "7 0x1 0x2 0x3", "-1 sp pc"})
        EXPECT_FALSE(parse_task_syscall(text)) << text;
}

/// A kernel thread with the id 5.
struct laid_kernel_thread : laid_kernel {
    void SetUp() override
    {
        list_modules("driver 4096 0 - Live 0xbf000000\n");
        start("c0000000 T _stext\nc0000100 t twin\nc0000110 t twin\nc0000140 t same\nc0000150 t same\n"
              "c0000160 t __pfx_kthread\nc0000170 T kthread\nc0000200 T _etext\n"
              "bf000000 t kthread\t[driver]\nbf000040 t last\t[driver]\n");
        root.write("proc/5/task/5/syscall", "-1 0x0 0x0\n");
        root.write("proc/5/task/5/schedstat", "100 10 1\n");
    }

    /// Each frame as IMAGE:OFFSET, and then the number of the stack's end.
    std::string stack_from(const std::string& text)
    {
        root.write("proc/5/task/5/stack", text);
        const system_view system(root.path());
        image_registry images(no_binaries(), {});
        process_table processes(system, images, false);
        user_space user(system, images, processes, nullptr, 0);
        std::vector<code_place> frames;
        const std::optional<stack_end> end =
            sleeping_stack_reader(system, "armv7l", *kernel, user).read({.pid = 5}, 5, 100, frames);
        std::string result;
        for (const code_place& place : frames)
            result += strf("{}:{:x} ", place.image->described.name, place.where.as_offset().value);
        return end ? result + std::to_string(static_cast<int>(*end)) : result + "none";
    }
};

TEST_F(laid_kernel_thread, gives_an_address_only_for_a_name_that_is_unique)
{
    EXPECT_EQ(kernel->address_of("kthread"), runtime_address(0xc0000170));
    EXPECT_EQ(kernel->address_of("twin"), std::nullopt);
    EXPECT_EQ(kernel->address_of("last"), std::nullopt);
    EXPECT_EQ(kernel->address_of(""), std::nullopt);
}

TEST_F(laid_kernel_thread, has_frames_in_modules_and_among_functions_of_one_name)
{
    const std::string own = kallsyms_image_name;
    EXPECT_EQ(stack_from(
                  "[<0>] last+0x8/0x20 [driver]\n[<0>] kthread+0x40/0x40 [driver]\n[<0>] kthread+0x4/0x90\n"),
              "driver:47 driver:3f " + own + ":173 0");
    EXPECT_EQ(stack_from("[<c0000114>] twin+0x4/0x30\n[<ffffffff>] 0xffffffff\n"), own + ":113 0");
    for (const char* line : {"same+0x4/0x10", "missing+0x4/0x10", "last+0x4/0x10 [other]", "0xbf800000"})
        EXPECT_EQ(stack_from("[<0>] "s + line), "(unknown kernel function):0 0") << line;
    EXPECT_EQ(stack_from(""), "none");
}

TEST_F(laid_kernel_thread, is_read_on_a_kernel_without_schedstat)
{
    root.write("proc/5/task/5/schedstat", "");
    root.write("proc/5/task/5/status", "voluntary_ctxt_switches:\t3\nnonvoluntary_ctxt_switches:\t1\n");
    EXPECT_THAT(stack_from("[<0>] kthread+0x4/0x90\n"), testing::EndsWith(":173 0"));
    root.write("proc/5/task/5/syscall", "running\n");
    EXPECT_EQ(stack_from("[<0>] kthread+0x4/0x90\n"), "none");
}

} // namespace
} // namespace op

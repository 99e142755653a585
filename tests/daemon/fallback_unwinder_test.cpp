// Whole walks through a few functions that are laid out by hand, with no table unless a test gives one.
#include "daemon/unwind/code_rules.h"
#include "daemon/unwind/code_text.h"
#include "daemon/unwind/fallback_unwinder.h"
#include "daemon/unwind/start_code.h"
#include "libutil++/arch/table.h"
#include "libutil++/base/text.h"

#include <map>

#include <gtest/gtest.h>

namespace op {
namespace {

/// Each function has 0x100 bytes. The first is the program's entry point.
class laid_program : public code_map, public code_checker {
public:
    static constexpr u64 first_function = 0x1000, function_size = 0x100, stack_start = 0x70000;

    explicit laid_program(const architecture& cpu) : rules_(*rules_for(cpu)), sampled{&cpu}
    {
        image_.read = [this](link_address at, size_t size) {
            return at.value - first_function < bytes_.size() ? bytes_.substr(at.value - first_function, size)
                                                             : std::string();
        };
        image_.is_plt = [](link_address) { return false; };
        image_.entry_point = link_address(first_function);
        sampled.value[cpu.registers.sp] = stack_start;
    }

    template <typename Unit>
    u64 add(const std::string& name, std::initializer_list<Unit> code)
    {
        byte_writer out;
        for (const Unit unit : code)
            out.put(unit);
        out.data.resize(function_size, sizeof(Unit) == 1 ? '\xcc' : '\0'); // traps
        bytes_ += out.data;
        names_.push_back(name);
        return first_function + bytes_.size() - function_size;
    }

    /// The frames, innermost first, and the number of the reason if the stack is not whole.
    std::string walk(u64 pc, const std::vector<u64>& stack, std::vector<u64> chain = {}, bool is_cut = false)
    {
        byte_writer copy;
        for (const u64 word : stack)
            copy.put(word);
        sampled.pc = pc;
        chain.insert(chain.begin(), pc);
        frames_.clear();
        const stack_end end =
            unwind_with_fallbacks({sampled, copy.data, true, chain, is_cut}, *this, *this, 20);
        return join(frames_, " ") + (end == stack_end::whole ? "" : mark(end));
    }
    static std::string mark(stack_end end) { return strf(" [{}]", static_cast<int>(end)); }

    const unwind_rule* enter(const visit& frame) override
    {
        const u64 address = frame.address.value;
        if (address - first_function >= bytes_.size() ||
            (frame.must_follow_call && site_after(frame.address) != return_site::after_call))
            return nullptr;
        last_ = {link_address(address), frame.interrupted};
        frames_.push_back(names_[(address - first_function) / function_size]);
        const auto table = tables.find(frames_.back());
        rule_ = table != tables.end() ? table->second
                                      : rule_from_code(rules_, image_, last_).value_or(unwind_rule());
        return &rule_;
    }

    return_site site_after(runtime_address call_end) override
    {
        code_text text(rules_, image_);
        if (text.follows_call(call_end.value + 1))
            return return_site::after_call;
        return is_planted_return(text, call_end.value + 1) ? return_site::planted : return_site::implausible;
    }

    const unwind_rule& second_opinion() override
    {
        const link_address start(last_.address.value / function_size * function_size);
        rule_ = second_opinion_from_code(rules_, image_, last_, function_extent{start, function_size});
        return rule_;
    }

    void add_gap() override { frames_.emplace_back("..."); }
    void keep_frames(size_t count) override { frames_.resize(count); }

private:
    const architecture_rules& rules_;
    image_code image_;
    std::string bytes_;
    strings names_, frames_;
    frame_position last_{};
    unwind_rule rule_;

public:
    registers sampled;
    std::map<std::string, unwind_rule> tables;
};

/// The `after_` addresses are where each function's call returns.
struct x86_fallbacks : testing::Test, laid_program {
    x86_fallbacks() : laid_program(x86_64_architecture) {}

    void set_fp(u64 value) { sampled.value[x86_64_architecture.registers.fp] = value; }

    // and $-16, %rsp; call *%rax; hlt
    u64 after_start = add<u8>("start", {0x48, 0x83, 0xe4, 0xf0, 0xff, 0xd0, 0xf4}) + 6;
    // dec %rdi; jnz; ret
    u64 leaf = add<u8>("leaf", {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3});
    // push %rbp; mov %rsp, %rbp; call *%rax; leave; ret
    u64 after_framed = add<u8>("framed", {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd0, 0xc9, 0xc3}) + 6;
    // sub $24, %rsp; call *%rax; add $24, %rsp; ret
    u64 after_plain =
        add<u8>("plain", {0x48, 0x83, 0xec, 0x18, 0xff, 0xd0, 0x48, 0x83, 0xc4, 0x18, 0xc3}) + 6;
    // push %rbp; mov %rdi, %rbp; call *%rax; pop %rbp; ret
    u64 after_user_of_fp = add<u8>("user_of_fp", {0x55, 0x48, 0x89, 0xfd, 0xff, 0xd0, 0x5d, 0xc3}) + 6;
    static constexpr u64 far_record = stack_start + 0x20000;
};

TEST_F(x86_fallbacks, a_function_that_never_returns_is_not_read_into_the_next)
{
    // push %rbx; call *%rax; call start; and then the next function: push %rbp; pop %rbp; ret
    const u64 after =
        add<u8>("fatal", {0x53, 0xff, 0xd0, 0xe8, 0xf8, 0xfa, 0xff, 0xff, 0x55, 0x5d, 0xc3}) + 3;
    EXPECT_EQ(walk(leaf, {after, after_plain, after_start}), "leaf fatal start");
}

TEST_F(x86_fallbacks, a_wrong_table_gives_way_to_the_code)
{
    tables["plain"] = entry_rule(x86_64_architecture);
    tables["plain"].guessed = false;
    for (const u64 misread : {u64{0}, u64{77}, leaf + 3})
        EXPECT_EQ(walk(leaf, {after_plain, misread, 1, 1, after_start}), "leaf plain start") << misread;
}

TEST_F(x86_fallbacks, a_zero_ends_a_stack_only_where_the_code_has_its_return_address)
{
    tables["plain"] = tables["leaf"] = entry_rule(x86_64_architecture);
    tables["plain"].guessed = tables["leaf"].guessed = false;
    EXPECT_EQ(walk(leaf, {0}), "leaf");
    EXPECT_EQ(walk(leaf, {after_plain, 0}), "leaf plain" + mark(stack_end::bad_frame));
}

TEST_F(x86_fallbacks, the_chain_leads_on_beyond_the_copy_and_a_hidden_caller_is_marked)
{
    set_fp(far_record);
    EXPECT_EQ(walk(leaf, {after_framed}, {after_start}), "leaf framed start");
    EXPECT_EQ(walk(leaf, {after_plain}, {after_framed, after_start}), "leaf plain ... framed start");
    EXPECT_EQ(walk(after_framed, {1}, {after_framed, after_start}), "framed framed start");
    EXPECT_EQ(walk(after_framed, {1}, {after_plain, after_start}), "framed plain ... start");
}

TEST_F(x86_fallbacks, a_chain_that_merely_stops_is_marked)
{
    set_fp(far_record);
    const std::string too_short = mark(stack_end::copy_too_short);
    EXPECT_EQ(walk(after_framed, {1}, {after_framed}), "framed framed" + too_short);
    EXPECT_EQ(walk(after_framed, {1}, {after_framed}, true),
              "framed framed" + mark(stack_end::kernel_walk_limit));
    EXPECT_EQ(walk(after_framed, {1}, {leaf + 3, after_start}), "framed" + too_short);
    EXPECT_EQ(walk(after_framed, {1}, {after_user_of_fp, after_start}), "framed user_of_fp" + too_short);
}

TEST_F(x86_fallbacks, the_chain_is_joined_at_the_first_record_beyond_the_copy)
{
    set_fp(stack_start);
    EXPECT_EQ(walk(after_framed, {far_record, after_framed}, {after_framed, after_start}),
              "framed framed start");
}

TEST_F(x86_fallbacks, a_new_thread_has_no_caller_and_its_parent_has)
{
    // syscall; test %eax, %eax; jne to the ret; xor %ebp, %ebp; call *%r9; mov $60, %eax; syscall; ret
    const u64 clone = add<u8>("clone", {0x0f, 0x05, 0x85, 0xc0, 0x75, 0x0c, 0x31, 0xed, 0x41, 0xff, 0xd1,
                                        0xb8, 60, 0, 0, 0, 0x0f, 0x05, 0xc3});
    EXPECT_EQ(walk(clone + 2, {after_start}), "clone");
    EXPECT_EQ(walk(leaf, {clone + 11, after_start}), "leaf clone");
    sampled.value[0] = 4321;
    EXPECT_EQ(walk(clone + 2, {after_start}), "clone start");
}

TEST_F(x86_fallbacks, a_fiber_ends_in_code_that_cannot_return_but_not_in_any_pointer)
{
    // xor %edi, %edi; call start; hlt
    const u64 finish = add<u8>("finish", {0x31, 0xff, 0xe8, 0xf9, 0xfa, 0xff, 0xff, 0xf4});
    EXPECT_EQ(walk(leaf, {finish}), "leaf finish");
    EXPECT_EQ(walk(leaf, {after_plain - 6}), "leaf" + mark(stack_end::no_unwind_data));
}

struct arm64_fallbacks : testing::Test, laid_program {
    static constexpr u8 fp = 29, lr = 30;
    static constexpr u32 blr_x1 = 0xd63f0020, ret = 0xd65f03c0, brk = 0xd4200000;
    arm64_fallbacks() : laid_program(arm64_architecture) {}

    u64 after_start = add<u32>("start", {blr_x1, brk}) + 4;
    // paciasp; stp x29, x30, [sp, #-32]!; mov x29, sp; blr x1; ldp x29, x30, [sp], #32; autiasp; ret
    u64 framed =
        add<u32>("framed", {0xd503233f, 0xa9be7bfd, 0x910003fd, blr_x1, 0xa8c27bfd, 0xd50323bf, ret});
    u64 after_framed = framed + 16;
};

TEST_F(arm64_fallbacks, every_instruction_of_a_function_has_its_caller)
{
    for (u64 offset = 0; offset <= 24; offset += 4) {
        const bool has_frame = offset >= 8 && offset <= 16;
        sampled.value[lr] = offset == 16 ? after_framed : after_start;
        EXPECT_EQ(walk(framed + offset, {0, has_frame ? after_start : 0}), "framed start") << offset;
    }
}

TEST_F(arm64_fallbacks, a_signature_is_stripped_in_an_address_space_of_any_size)
{
    for (const int bits : {39, 42, 48, 52}) {
        const u64 signature = (u64{1} << 55) - (u64{1} << bits);
        sampled.address_bits = static_cast<u8>(bits);
        sampled.value[fp] = stack_start;
        EXPECT_EQ(walk(after_framed, {0, after_start | signature}), "framed start") << bits;
        sampled.value[fp] = stack_start + 0x20000;
        EXPECT_EQ(walk(after_framed, {}, {after_start | signature}), "framed start") << bits;
        EXPECT_EQ(sampled.return_address_mask() >> (bits - 1), 1U);
    }
}

TEST_F(arm64_fallbacks, a_new_thread_has_no_caller_whatever_the_table_says)
{
    // svc 0; cbz x0, over the ret; ret; blr x1; mov x8, #93; svc 0
    const u64 clone = add<u32>("clone", {0xd4000001, 0xb4000040, ret, blr_x1, 0xd2800ba8, 0xd4000001});
    tables["clone"] = entry_rule(arm64_architecture);
    sampled.value[lr] = after_framed;
    EXPECT_EQ(walk(clone + 4, {0, 77}), "clone");
    sampled.value[0] = 4321;
    EXPECT_EQ(walk(clone + 4, {0, after_start}), "clone framed start");
}

TEST_F(arm64_fallbacks, musls_start_code_returns_to_zero)
{
    // stp x29, x30, [sp, #-16]!; mov x29, sp; blr x1; bl start
    const u64 after = add<u32>("stage2", {0xa9bf7bfd, 0x910003fd, blr_x1, 0x97ffff7d}) + 12;
    sampled.value[lr] = after;
    sampled.value[fp] = stack_start;
    EXPECT_EQ(walk(framed, {0, 0}), "framed stage2");
}

} // namespace
} // namespace op

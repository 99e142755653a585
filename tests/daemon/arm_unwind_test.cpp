#include "daemon/unwind/arm_prologue.h"
#include "daemon/unwind/arm_walk.h"
#include "libutil++/arch/table.h"
#include "tests/fixtures.h"

#include <gmock/gmock.h>

namespace op {
namespace {

template <typename Unit>
code_reader code_of(std::initializer_list<Unit> units)
{
    byte_writer image;
    for (const Unit unit : units)
        image.put(unit);
    return [bytes = image.data](link_address at, size_t size) {
        return at.value < bytes.size() ? bytes.substr(at.value, size) : "";
    };
}

/// -1 if the walk finds no rule.
i64 frame_size_at(const code_reader& code, u64 address)
{
    const exidx_table none;
    const auto rule = walk_arm_code({code, none, [](auto) { return false; }}, link_address(address), true);
    return rule ? rule->offset : -1;
}

TEST(arm_walk, follows_computed_jumps_and_conditional_code)
{
    const code_reader code = code_of<u32>({
        0xe52d8020, // str r8, [sp, #-32]!
        0xe202303c, // and r3, r2, #60
        0xe08ff003, // add pc, pc, r3
        0xe320f000, // nop
        0x24c31001, // strbcs r1, [r3], #1
        0x22522001, // subscs r2, r2, #1
        0x24c31001, // strbcs r1, [r3], #1
        0x22522001, // subscs r2, r2, #1
        0x3a000000, // bcc to the ldr
        0xeafffff9, // b to the first strbcs
        0xe49d8020, // ldr r8, [sp], #32
        0xe12fff1e, // bx lr
    });
    for (u64 address = 0; address <= 44; address += 4)
        EXPECT_EQ(frame_size_at(code, address), address == 0 || address == 44 ? 0 : 32) << address;
}

TEST(arm_walk, does_not_take_a_branch_without_the_pop_that_shares_its_condition)
{
    const code_reader code = code_of<u32>({
        0xe1a00000, // mov r0, r0
        0xe2522040, // subs r2, r2, #64
        0x349d8004, // popcc {r8}
        0x3a000000, // bcc to the bx
        0xeafffffb, // b to the subs
        0xe12fff1e, // bx lr
    });
    EXPECT_NE(frame_size_at(code, 4), 0);
}

TEST(arm_walk, does_not_run_into_data_behind_a_call_that_never_returns)
{
    const code_reader code = code_of<u16>({
        0x4601,         // mov r1, r0
        0x4801,         // ldr r0, the literal
        0xf000, 0xf800, // bl
        0xbdfc, 0x0000, // the literal, which reads as pop {r2-r7, pc}
    });
    EXPECT_EQ(frame_size_at(code, 2), -1);
}

/// A function without tables at 0x1000, which a thread's first frame at 0x9000 may have called.
struct thread_start_code final : code_map {
    unwind_rule rule, outermost{unwind_rule::kind::outermost};

    const unwind_rule* enter(const visit& frame) override
    {
        if (frame.address.value == 0x9001)
            return &outermost;
        return frame.must_be_outermost ? nullptr : &rule;
    }
};

TEST(arm_prologue, makes_a_stack_whole_only_if_it_leads_to_the_outermost_frame)
{
    // push {r7, lr}; ldr r3, a literal; sub sp, #8; add r7, sp, #0; blx r3; b to itself
    const code_reader code = code_of<u16>({0xb580, 0x4b10, 0xb082, 0xaf00, 0x4798, 0xe7fe});
    thread_start_code map;
    map.rule = rule_from_arm_prologue(link_address(10), code).value_or(unwind_rule());
    const auto end_with = [&](std::initializer_list<u32> stack) {
        return unwind({&arm_architecture, 0x1000}, code_of(stack)(link_address(), 64), false, map, 9);
    };
    EXPECT_EQ(end_with({0, 0, 0, 0x9003}), stack_end::whole);
    EXPECT_EQ(end_with({0, 0, 0, 0x2003, 0, 0, 0, 0x9003}), stack_end::no_unwind_data);
    EXPECT_EQ(end_with({0, 0, 0x9003}), stack_end::no_unwind_data);
}

} // namespace
} // namespace op

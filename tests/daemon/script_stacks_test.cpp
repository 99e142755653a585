#include "daemon/interpreter/script_functions.h"
#include "daemon/interpreter/weave.h"

#include <gtest/gtest.h>

namespace op {
namespace {

/// A native stack is written innermost first, with a letter for each frame: L is in the interpreter's loop, c
/// in the loop's cold part, i elsewhere in the interpreter, x in an extension, and j in JIT code. The frame
/// at depth n has the addresses from 1000 + 100 n on the stack, and the innermost does not tell its own. A
/// script's frames are digits.
class weaving : public testing::Test {
protected:
    struct laid_call {
        u32 frames;
        u64 stack_address = 0;
    };

    std::string woven(std::string_view native, std::initializer_list<laid_call> calls,
                      bool script_is_whole = true)
    {
        std::vector<code_place> frames;
        for (const char letter : native) {
            const image_pointer& holder = letter == 'x'   ? extension_
                                          : letter == 'j' ? jit_
                                                          : interpreter_.image;
            const u64 stack_pointer = has_stack_pointers && !frames.empty() ? 1000 + 100 * frames.size() : 0;
            frames.push_back({holder.get(), file_offset(letter), runtime_address(stack_pointer)});
        }
        placed_script script{.is_whole = script_is_whole};
        for (const laid_call& call : calls) {
            for (u32 i = 0; i < call.frames; ++i)
                script.frames.push_back({source_.get(), file_offset('1' + script.frames.size())});
            script.calls.push_back({script.frames.size(), runtime_address(call.stack_address)});
        }
        outcome = stack_weaver().weave(interpreter_, script, frames, end);
        std::string letters;
        for (const code_place& frame : frames)
            letters.push_back(static_cast<char>(frame.where.bits()));
        return letters;
    }

    bool has_stack_pointers = true;
    stack_end end = stack_end::whole;
    weave_outcome outcome = weave_outcome::woven;

private:
    static image_pointer laid_image(image_kind kind) { return std::make_shared<live_image>(image{kind}); }

    running_interpreter interpreter_{laid_image(image_kind::file),
                                     std::make_shared<interpreter_file>(
                                         interpreter_file{.loop_offset = file_offset('L'), .loop_size = 1})};
    image_pointer extension_ = laid_image(image_kind::file), jit_ = laid_image(image_kind::anonymous),
                  source_ = laid_image(image_kind::interpreted);
};

TEST_F(weaving, keeps_an_extensions_frames_between_the_scripts)
{
    EXPECT_EQ(woven("iLixxiLix", {{2, 1150}, {1, 1650}}), "i12xx3ix");
    EXPECT_EQ(woven("iLixxiLix", {{2}, {1}}), "i12xx3ix");
    EXPECT_EQ(end, stack_end::whole);
}

TEST_F(weaving, finds_the_cold_part_of_the_loop_by_its_address)
{
    EXPECT_EQ(woven("icxLx", {{1, 1150}, {1, 1350}}), "i1x2x");
    EXPECT_EQ(woven("cx", {{1, 1050}}), "1x");
    EXPECT_EQ(woven("icxLx", {{1}, {1}}), "icxLx");
    EXPECT_EQ(outcome, weave_outcome::mismatch);
}

TEST_F(weaving, passes_over_a_loop_that_has_not_linked_its_frame)
{
    EXPECT_EQ(woven("LxLx", {{1, 1250}}), "Lx1x");
    EXPECT_EQ(woven("LxLx", {{1}}), "Lx1x");
}

TEST_F(weaving, leaves_the_loop_of_a_greenlets_parent_native)
{
    EXPECT_EQ(woven("LxLx", {{1, 1050}}), "1xLx");
}

TEST_F(weaving, goes_on_with_the_script_where_the_native_stack_ends)
{
    end = stack_end::copy_too_short;
    EXPECT_EQ(woven("iLi", {{1, 1150}, {2, 9000}}), "i123");
    EXPECT_EQ(end, stack_end::copy_too_short);
}

TEST_F(weaving, marks_a_walk_by_frame_pointers_that_has_missed_a_loop)
{
    has_stack_pointers = false;
    EXPECT_EQ(woven("i", {{2, 1150}}), "i12");
    EXPECT_EQ(end, stack_end::no_unwind_data);
}

TEST_F(weaving, ends_where_the_scripts_frames_were_cut)
{
    EXPECT_EQ(woven("iLiLx", {{3}}, /*script_is_whole=*/false), "i123");
    EXPECT_EQ(end, stack_end::script_too_deep);
}

TEST_F(weaving, leaves_a_stack_with_perf_trampolines_alone)
{
    EXPECT_EQ(woven("Ljix", {{1, 1050}}), "Ljix");
    EXPECT_EQ(outcome, weave_outcome::has_trampolines);
}

TEST(script_functions, forgets_old_ones_and_gives_the_same_place_when_they_come_again)
{
    script_functions functions(system_view::none());
    const auto add = [&](u64 id) {
        return functions.add({id, &python, 12, strf("f{}", id), "/job.py", 3, {{0, 4}, {10, 5}}});
    };
    const auto place_of_first = [&] {
        return functions.place_of({.function = 0, .position = 12}, process());
    };
    add(0);
    const location before = place_of_first()->where;
    EXPECT_EQ(before.as_script_line().line, 5U);

    u64 id = 1;
    while (!add(id))
        ++id;
    EXPECT_TRUE(place_of_first()) << "a record may still be on its way";
    while (!add(id))
        ++id;
    EXPECT_LT(id, 100'000U);
    EXPECT_FALSE(place_of_first());
    add(0);
    EXPECT_EQ(place_of_first()->where, before);
}

} // namespace
} // namespace op

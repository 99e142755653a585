#include "daemon/unwind/arm_walk.h"
#include "daemon/unwind/unwind_table.h"
#include "libutil++/arch/table.h"
#include "tests/fixtures.h"

#include <random>

#include <gmock/gmock.h>

namespace op {
namespace {

/// Code from 0x1000 up, all with one rule, except at 0x9000, where a thread starts.
struct uniform_code final : code_map {
    unwind_rule rule, last{unwind_rule::kind::outermost};
    std::vector<u64> seen;

    const unwind_rule* enter(const visit& frame) override
    {
        if (frame.address.value < 0x1000)
            return nullptr;
        seen.push_back(frame.address.value);
        return frame.address.value == 0x9000 ? &last : &rule;
    }
};

std::string words_of(std::initializer_list<u64> words)
{
    byte_writer out;
    for (const u64 word : words)
        out.put(word);
    return out.data;
}

TEST(unwinder, says_why_a_stack_ends_and_invents_nothing)
{
    const auto walk = [](std::initializer_list<u64> stack, size_t depth) {
        uniform_code code;
        code.rule = entry_rule(x86_64_architecture);
        const stack_end end = unwind({&x86_64_architecture, 0x1000}, words_of(stack), true, code, depth);
        return std::pair(end, code.seen);
    };
    using seen = std::vector<u64>;
    EXPECT_EQ(walk({0x2001, 0x9001}, 9), std::pair(stack_end::whole, seen{0x1000, 0x2000, 0x9000}));
    EXPECT_EQ(walk({0x2001}, 9), std::pair(stack_end::copy_too_short, seen{0x1000, 0x2000}));
    EXPECT_EQ(walk({7, 0x9001}, 9), std::pair(stack_end::bad_frame, seen{0x1000}));
    EXPECT_EQ(walk({0x2001, 0x9001}, 2), std::pair(stack_end::too_deep, seen{0x1000, 0x2000}));
}

TEST(unwinder, strips_pointer_authentication)
{
    uniform_code code;
    code.rule = frame_pointer_rule(arm64_architecture);
    EXPECT_EQ(unwind({&arm64_architecture, 0x1000}, words_of({0, 0x0057'0000'0000'9001}), false, code, 9),
              stack_end::whole);
}

/// A row that is cached too widely gives its neighbours a wrong frame, and only if it is asked for first.
TEST(unwind_table, gives_readelfs_frame_for_every_row_of_libc_in_any_order)
{
    const std::string path(trim(output_of("cc -print-file-name=libc.so.6")));
    const auto file = std::make_shared<const unique_fd>(open_regular(path));
    const auto elf = elf_file::read(file->get());
    ASSERT_TRUE(elf);
    if (elf->header().e_machine != EM_X86_64)
        GTEST_SKIP() << "the registers' names are those of x86-64";
    const std::string listing = output_of("readelf -W --debug-dump=no-follow-links,frames-interp " + path);
    std::vector<std::pair<u64, std::string_view>> wanted;
    std::string_view cfa;
    for (std::string_view rest = listing; !rest.empty();) {
        std::string_view line = take_until(rest, '\n');
        const std::string_view first = take_word(line);
        const u64 start = first.size() == 16 ? parse_number(first, 16).value_or(0) : 0;
        if (start != 0 && !cfa.empty() && start > wanted.back().first)
            wanted.emplace_back(start - 1, cfa);
        else if (start != 0 && !cfa.empty()) // the row before was empty
            wanted.pop_back();
        cfa = start != 0 ? take_word(line) : "";
        if (start != 0)
            wanted.emplace_back(start, cfa);
    }
    std::erase_if(
        wanted, [](auto& row) { return !row.second.starts_with("rsp+") && !row.second.starts_with("rbp+"); });
    ASSERT_GT(wanted.size(), 20'000U);
    std::shuffle(wanted.begin(), wanted.end(), std::mt19937(4));
    unwind_table table(file, path);
    const load_segments segments = elf->segments();
    for (const auto& [address, frame] : wanted) {
        const file_offset offset = to_file_offset(segments, link_address(address)).value_or(file_offset());
        const unwind_rule* rule = table.find(offset, address % 2 == 0, false);
        if (rule->what == unwind_rule::kind::outermost)
            continue;
        ASSERT_EQ(strf("{}+{}", rule->base == 7 ? "rsp" : "rbp", rule->offset), frame)
            << strf("{:#x}", address);
        ASSERT_NE(table.find(offset, true, true), nullptr);
    }
}

TEST(arm_walk, is_right_at_every_instruction_of_a_thumb_function)
{
    // push {r4, lr}; sub sp, #8; bl; add sp, #8; pop {r4, pc}. At 0x20 its index entry: vsp += 8; pop {r4,
    // lr}.
    byte_writer image;
    for (const int half : {0xb510, 0xb082, 0xf000, 0xf800, 0xb002, 0xbd10})
        image.put(static_cast<u16>(half));
    image.data.resize(0x20);
    image.put<u32>(0x7fffffe0).put<u32>(0x8001a8b0);
    const code_reader code = [&](link_address at, size_t size) {
        return at.value < image.data.size() ? image.data.substr(at.value, size) : "";
    };
    for (const u64 index_size : {8U, 0U}) {
        const exidx_table index{link_address(0x20), index_size};
        for (const auto& [at, frame_size] : {std::pair(0U, 0), {2U, 8}, {4U, 16}, {8U, 16}, {10U, 8}}) {
            const unwind_rule rule =
                walk_arm_code({code, index, [](auto) { return false; }}, link_address(at), true)
                    .value_or(unwind_rule());
            ASSERT_EQ(rule.what, unwind_rule::kind::step) << at;
            EXPECT_EQ(rule.offset, frame_size) << at;
            const std::vector<register_rule> saved{{4, register_rule::kind::at_offset, -8},
                                                   {14, register_rule::kind::at_offset, -4}};
            EXPECT_TRUE(rule.saved == (at == 0 ? std::vector<register_rule>() : saved)) << at;
        }
    }
}

} // namespace
} // namespace op

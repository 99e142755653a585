#include "daemon/unwind/arm_walk.h"
#include "daemon/unwind/unwind_table.h"
#include "libutil++/arch/table.h"
#include "tests/fixtures.h"

#include <map>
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

/// What readelf says of one address.
struct readelf_row {
    u64 address;
    std::string_view cfa; ///< such as "rsp+16"
    bool has_caller;      ///< false where the return address is undefined
};

/// From a line of an FDE's table: "ADDRESS CFA ... RETURN-ADDRESS". Nothing for any other line.
std::optional<readelf_row> parse_readelf_row(std::string_view line)
{
    constexpr size_t address_digits = 16;
    const bool has_caller = !trim(line).ends_with(" u");
    const std::string_view first_word = take_word(line);
    const u64 address = first_word.size() == address_digits ? parse_number(first_word, 16).value_or(0) : 0;
    if (address == 0)
        return std::nullopt;
    return readelf_row{address, take_word(line), has_caller};
}

/// The first address of each row, and the last of each row that another follows.
std::vector<readelf_row> ends_of_readelf_rows(std::string_view listing)
{
    std::vector<readelf_row> ends;
    std::optional<readelf_row> previous;
    while (!listing.empty()) {
        const std::optional<readelf_row> row = parse_readelf_row(take_until(listing, '\n'));
        if (row && previous && row->address > previous->address)
            ends.push_back({row->address - 1, previous->cfa, previous->has_caller});
        else if (row && previous) // the previous row was empty
            ends.pop_back();
        if (row)
            ends.push_back(*row);
        previous = row;
    }
    return ends;
}

/// A row that is cached too widely gives its neighbours a wrong frame, and only if it is asked for first.
TEST(unwind_table, gives_readelfs_frame_for_every_row_of_libc_in_any_order)
{
    const std::string path(trim(output_of("cc -print-file-name=libc.so.6")));
    const auto file = adopt_file(open_regular(path));
    const auto elf = elf_file::read(file->fd());
    ASSERT_TRUE(elf);
    if (elf->header().e_machine != EM_X86_64)
        GTEST_SKIP() << "the registers' names are those of x86-64";
    const std::string listing = output_of("readelf -W --debug-dump=no-follow-links,frames-interp " + path);
    std::vector<readelf_row> rows = ends_of_readelf_rows(listing);
    std::erase_if(rows,
                  [](auto& row) { return !row.cfa.starts_with("rsp+") && !row.cfa.starts_with("rbp+"); });
    std::shuffle(rows.begin(), rows.end(), std::mt19937(4));

    unwind_table table(file, path);
    const load_segments segments = elf->segments();
    const std::map<int, std::string> register_names{{6, "rbp"}, {7, "rsp"}};
    size_t compared = 0;
    for (const auto& [address, cfa, has_caller] : rows) {
        const file_offset offset = to_file_offset(segments, link_address(address)).value_or(file_offset());
        const unwind_rule* rule = &table.find(offset, address % 2 == 0, false);
        ASSERT_EQ(rule->what, has_caller ? unwind_rule::kind::step : unwind_rule::kind::outermost)
            << strf("{:#x}", address);
        if (!has_caller)
            continue;
        ASSERT_EQ(strf("{}+{}", register_names.at(rule->base), rule->offset), cfa) << strf("{:#x}", address);
        ASSERT_EQ(table.find(offset, true, true).what, unwind_rule::kind::step);
        ++compared;
    }
    EXPECT_GT(compared, 20'000U);
    EXPECT_LE(rows.size() - compared, 10U) << "only the code that starts a thread has no caller";
}

/// The pc, sp and fp that decode_registers() finds, if perf's register n holds 100 + n.
std::vector<u64> decoded_pc_sp_and_fp(const char* uname, bool is_32_bit)
{
    const architecture& kernel = kernel_architecture(uname);
    byte_writer words;
    for (u64 number = 0; number < 64; ++number)
        if ((kernel.perf.unwind_mask >> number & 1) != 0)
            words.put(100 + number);
    const auto state = decode_registers(kernel, kernel.perf.unwind_mask, is_32_bit, words.data);
    if (!state)
        return {};
    return {state->pc, state->value[state->cpu->registers.sp], state->value[state->cpu->registers.fp]};
}

/// The numbers are those of the kernel's arch/*/include/uapi/asm/perf_regs.h.
TEST(sampled_registers, are_found_for_native_and_32_bit_programs)
{
    using testing::ElementsAre;
    EXPECT_THAT(decoded_pc_sp_and_fp("x86_64", false), ElementsAre(108, 107, 106));
    EXPECT_THAT(decoded_pc_sp_and_fp("x86_64", true), ElementsAre(108, 107, 106));
    EXPECT_THAT(decoded_pc_sp_and_fp("i686", true), ElementsAre(108, 107, 106));
    EXPECT_THAT(decoded_pc_sp_and_fp("aarch64", false), ElementsAre(132, 131, 129));
    EXPECT_THAT(decoded_pc_sp_and_fp("aarch64", true), ElementsAre(132, 113, 111));
    EXPECT_THAT(decoded_pc_sp_and_fp("armv7l", true), ElementsAre(115, 113, 111));
    EXPECT_THAT(decoded_pc_sp_and_fp("armv7l", false), testing::IsEmpty());
    EXPECT_THAT(decoded_pc_sp_and_fp("mips", false), testing::IsEmpty());
}

TEST(architecture_rules, exist_for_just_the_architectures_whose_registers_are_sampled)
{
    for (const architecture* cpu : all_architectures)
        EXPECT_EQ(rules_for(*cpu) != nullptr, cpu->perf.unwind_mask != 0) << cpu->title;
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

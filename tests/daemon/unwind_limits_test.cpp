// Unwind tables that are made to take memory or time, and files that are not at hand.
#include "daemon/unwind/unwind_table.h"
#include "libutil++/base/zstd.h"
#include "tests/fixtures.h"
#include "tests/laid_cfi.h"
#include "tests/peak_memory.h"

#include <gtest/gtest.h>

namespace op {
namespace {

using rule_kind = unwind_rule::kind;
using cfi_table = laid_cfi::table;
constexpr const char* nowhere = "/nonexistent/image";

shared_file file_of(const laid_elf& elf)
{
    return adopt_file(temporary_file(elf.bytes()));
}

const unwind_rule& rule_at(unwind_table& table, u64 address)
{
    return table.find(file_offset(address), true, false);
}

void run_round(unwind_budget& budget)
{
    for (u64 pass = 0; pass < unwind_budget::passes_in_round; ++pass)
        budget.begin_pass();
}

class any_cfi_table : public testing::TestWithParam<cfi_table> {};
INSTANTIATE_TEST_SUITE_P(unwind_limits, any_cfi_table,
                         testing::Values(cfi_table::indexed_eh_frame, cfi_table::eh_frame,
                                         cfi_table::debug_frame));

TEST_P(any_cfi_table, refuses_only_the_functions_that_are_past_the_limits)
{
    laid_cfi image;
    const u64 usual = image.add(cfa_offset_is(24));
    const u64 remembers = image.add(std::string(100'000, DW_CFA_remember_state));
    const u64 too_long = image.add(std::string(longest_fde, DW_CFA_nop));
    const u64 long_enough = image.add(std::string(longest_fde - 100, DW_CFA_nop) + cfa_offset_is(32));
    const u64 damaged = image.add(std::string(1, DW_CFA_restore_state));
    const u64 high_register = image.add(byte_writer().put<u8>(DW_CFA_undefined).varint(100'000'000).data);
    unwind_table table(file_of(image.elf(GetParam())), nowhere);

    EXPECT_LT(peak_growth_in_mb([&] { rule_at(table, high_register); }), 32);
    EXPECT_EQ(rule_at(table, high_register).offset, 8);
    EXPECT_EQ(rule_at(table, remembers).what, rule_kind::refused);
    EXPECT_EQ(rule_at(table, too_long).what, rule_kind::refused);
    EXPECT_EQ(rule_at(table, damaged).what, rule_kind::unknown);
    EXPECT_EQ(rule_at(table, usual + 15).offset, 24);
    EXPECT_EQ(rule_at(table, long_enough).offset, 32);
}

TEST_P(any_cfi_table, caches_nothing_wrong_and_holds_nothing_open_while_its_file_is_closed)
{
    laid_cfi image;
    const u64 first = image.add(cfa_offset_is(24));
    for (int filler = 0; filler < 10'000; ++filler)
        image.add("");
    const u64 last = image.add(cfa_offset_is(32));
    const laid_elf elf = image.elf(GetParam());
    unwind_table table(nullptr, nowhere);
    EXPECT_EQ(rule_at(table, first).what, rule_kind::not_ready);

    shared_file file = file_of(elf);
    table.set_file(file);
    EXPECT_EQ(rule_at(table, first).offset, 24);
    table.set_file(nullptr);
    EXPECT_EQ(file.use_count(), 1);
    table.drop_blocks();
    table.drop_sections();
    EXPECT_EQ(rule_at(table, first).offset, 24);
    EXPECT_EQ(rule_at(table, last).what, rule_kind::not_ready);
    EXPECT_EQ(table.site_after(file_offset(last), false), return_site::not_ready);

    table.set_file(file_of(elf));
    EXPECT_EQ(rule_at(table, last).offset, 32);
    EXPECT_EQ(table.site_after(file_offset(last), false), return_site::implausible);
}

TEST(unwind_limits, a_failed_read_is_tried_again_in_the_next_round)
{
    laid_cfi image;
    const u64 function = image.add(cfa_offset_is(24), 100'000);
    const std::string bytes = image.elf(cfi_table::indexed_eh_frame).bytes();
    const shared_file file = adopt_file(temporary_file(bytes));
    const auto budget = std::make_shared<unwind_budget>();
    unwind_table table(file, nowhere, budget);
    ASSERT_TRUE(table.cpu()); // the headers are read now

    ASSERT_EQ(ftruncate(file->fd(), 0), 0);
    EXPECT_EQ(rule_at(table, function).what, rule_kind::not_ready);
    ASSERT_EQ(pwrite(file->fd(), bytes.data(), bytes.size(), 0), std::ssize(bytes));
    run_round(*budget);
    EXPECT_EQ(rule_at(table, function).offset, 24);
}

/// 13 KB of rule: an expression of the greatest length for each register, unlike any other function's.
std::string largest_rule(u16 number)
{
    byte_writer program;
    program.put<u8>(DW_OP_const2u).put(number).raw(std::string(31, DW_OP_lit0));
    byte_writer instructions;
    for (u8 reg = 0; reg <= 16; ++reg)
        instructions.put<u8>(DW_CFA_expression).put(reg).string(program.data);
    return instructions.data;
}

TEST(unwind_limits, all_tables_share_one_limit_on_their_caches)
{
    constexpr u64 limit = 1 << 20, one_look_up = 256 << 10;
    constexpr u16 functions = 300;
    laid_cfi image;
    for (u16 number = 0; number < functions; ++number)
        image.add(largest_rule(number));
    const shared_file file = file_of(image.elf(cfi_table::indexed_eh_frame));
    const auto budget = std::make_shared<unwind_budget>(limit);
    {
        unwind_table one(file, nowhere, budget), other(file, nowhere, budget);
        rule_at(one, laid_cfi::first_function);
        const u64 with_one_rule = budget->cached_bytes();
        rule_at(one, laid_cfi::first_function + 16);
        EXPECT_GT(budget->cached_bytes() - with_one_rule, 13'000U);
        for (u16 number = 0; number < functions; ++number) {
            for (unwind_table* table : {&one, &other}) {
                const unwind_rule& rule = rule_at(*table, laid_cfi::first_function + 16 * number);
                ASSERT_EQ(rule.programs.at(0).at(1).first, number);
                ASSERT_LE(budget->cached_bytes(), limit + one_look_up);
            }
        }
    }
    EXPECT_EQ(budget->cached_bytes(), 0U);
}

/// An image whose compressed .debug_frame has one FDE, and expands to that size. Damage follows the FDE.
shared_file with_debug_frame_of(size_t size)
{
    laid_cfi image;
    image.add(cfa_offset_is(24));
    const std::string plain = image.elf(cfi_table::debug_frame).bytes();
    const auto elf = elf_file::from_memory(plain);
    std::string section(elf->contents(*elf->section(".debug_frame")));
    section.resize(size, '\x7f');

    laid_elf packed;
    packed.add(".text", std::string(0x100, '\0'), SHF_ALLOC | SHF_EXECINSTR);
    constexpr u32 zstd = 2;
    packed.add(".debug_frame",
               laid_elf::bytes_of(Elf64_Chdr{.ch_type = zstd, .ch_size = size}) + zstd_compress(section),
               SHF_COMPRESSED);
    return file_of(packed);
}

TEST(unwind_limits, a_section_that_is_too_large_is_never_expanded)
{
    const auto budget = std::make_shared<unwind_budget>();
    unwind_table table(with_debug_frame_of(memory_loan::largest + 1), nowhere, budget);
    EXPECT_LT(peak_growth_in_mb([&] { rule_at(table, laid_cfi::first_function); }), 32);
    EXPECT_EQ(rule_at(table, laid_cfi::first_function).what, rule_kind::refused);
    EXPECT_EQ(budget->lent_bytes(), 0U);
}

TEST(unwind_limits, a_section_gets_the_memory_of_one_that_has_become_idle)
{
    const shared_file file = with_debug_frame_of(memory_loan::most_lent / 2 + 1);
    const auto budget = std::make_shared<unwind_budget>();
    unwind_table early(file, nowhere, budget), late(file, nowhere, budget);
    for (int round = 0; round < 3; ++round) {
        EXPECT_EQ(rule_at(early, laid_cfi::first_function).offset, 24);
        EXPECT_EQ(rule_at(late, laid_cfi::first_function).what, rule_kind::refused);
        run_round(*budget);
    }
    run_round(*budget);
    EXPECT_EQ(rule_at(late, laid_cfi::first_function).offset, 24);
    EXPECT_LE(budget->lent_bytes(), memory_loan::most_lent);
}

TEST(unwind_limits, slow_look_ups_stop_for_the_pass_once_the_rings_fill)
{
    constexpr u64 rows = 64;
    laid_cfi image;
    const u64 function =
        image.add(std::string(longest_fde / 2, DW_CFA_nop) + std::string(rows, DW_CFA_advance_loc | 1), rows);
    const auto budget = std::make_shared<unwind_budget>();
    unwind_table table(file_of(image.elf(cfi_table::indexed_eh_frame)), nowhere, budget);
    ASSERT_EQ(rule_at(table, function).what, rule_kind::step); // it has all its blocks now

    const file_patience in_a_hurry(60 * second, [] { return true; });
    u64 row = 1;
    while (row < rows && rule_at(table, function + row).what == rule_kind::step)
        ++row;
    EXPECT_GT(row, 4U);
    ASSERT_LT(row, rows / 2);
    EXPECT_EQ(rule_at(table, function + row).what, rule_kind::withheld);
    budget->begin_pass();
    EXPECT_EQ(rule_at(table, function + row).what, rule_kind::step);
}

TEST(unwind_limits, a_walk_through_endless_arm_calls_is_refused)
{
    // Each conditional branch leads to a call, whose index entry has the most instructions, and ends in an
    // invalid one.
    constexpr u32 branches = 900, bne_to_its_call = 0x1a000000 | (branches - 2), bl = 0xeb000000;
    laid_elf image(EM_ARM);
    const u64 code = image.next_address();
    byte_writer text;
    for (u32 i = 0; i < 2 * branches; ++i)
        text.put(i < branches ? bne_to_its_call : bl);
    image.add(".text", text.data, SHF_ALLOC | SHF_EXECINSTR);
    const u64 extab = image.next_address();
    image.add(".ARM.extab", byte_writer().put(0x81ffffff).raw(std::string(4 * 255, '\0')).data);
    const u64 exidx = image.next_address();
    const auto prel31 = [](u64 to, u64 from) { return static_cast<u32>(to - from) & 0x7fffffff; };
    image.add(".ARM.exidx", byte_writer().put(prel31(code, exidx)).put(prel31(extab, exidx + 4)).data);
    image.add_segment(PT_ARM_EXIDX);

    unwind_table table(file_of(image), nowhere);
    EXPECT_EQ(rule_at(table, code).what, rule_kind::refused);
}

TEST(unwind_limits, a_walk_through_endless_arm_pushes_takes_little_memory)
{
    // Each branch starts a path, with a model of all that was pushed before.
    constexpr u32 mov_r0_r0 = 0xe1a00000, push_r0_to_r12 = 0xe92d1fff, bne_to_next = 0x1affffff;
    laid_elf image(EM_ARM);
    const u64 code = image.next_address();
    byte_writer text;
    for (int i = 0; i < 8; ++i) // by which it is told from Thumb code
        text.put(mov_r0_r0);
    for (int i = 0; i < 1200; ++i)
        text.put(i < 600 ? push_r0_to_r12 : bne_to_next);
    image.add(".text", text.data, SHF_ALLOC | SHF_EXECINSTR);

    unwind_table table(file_of(image), nowhere);
    EXPECT_LT(peak_growth_in_mb([&] { rule_at(table, code); }), 32);
}

} // namespace
} // namespace op

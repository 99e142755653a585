#include "libutil++/arch/encoding.h"
#include "libutil++/arch/table.h"

#include <set>

#include <elf.h>
#include <gmock/gmock.h>

namespace op {
namespace {

TEST(architecture_table, knows_the_kernel_and_the_programs_by_uname)
{
    struct expectation {
        const char* uname;
        u16 kernel, programs;
    };
    for (const auto& [uname, kernel, programs] : {expectation{"x86_64", EM_X86_64, EM_X86_64},
                                                  {"i386", EM_386, EM_386},
                                                  {"i686", EM_386, EM_386},
                                                  {"aarch64", EM_AARCH64, EM_AARCH64},
                                                  {"arm64", EM_AARCH64, EM_AARCH64},
                                                  {"armv8l", EM_AARCH64, EM_ARM},
                                                  {"armv7l", EM_ARM, EM_ARM},
                                                  {"armv5tejl", EM_ARM, EM_ARM},
                                                  {"mips", EM_NONE, EM_NONE},
                                                  {"*", EM_NONE, EM_NONE},
                                                  {"", EM_NONE, EM_NONE}}) {
        EXPECT_EQ(kernel_architecture(uname).elf_machine, kernel) << uname;
        EXPECT_EQ(program_architecture(uname).elf_machine, programs) << uname;
    }
}

TEST(architecture_table, has_no_row_that_another_hides)
{
    for (const architecture* cpu : all_architectures) {
        EXPECT_EQ(&architecture_of_elf_machine(cpu->elf_machine), cpu) << cpu->title;
        EXPECT_TRUE(!cpu->uname || &kernel_architecture(cpu->uname) == cpu) << cpu->title;
        EXPECT_TRUE(!cpu->has_vector_page() || &vector_page_architecture() == cpu) << cpu->title;
    }
    EXPECT_EQ(&architecture_of_elf_machine(EM_MIPS), &unknown_architecture);
}

TEST(architecture_table, samples_every_register_that_it_unwinds)
{
    for (const architecture* cpu : all_architectures) {
        const perf_registers& perf = cpu->perf;
        if (perf.unwind_mask == 0)
            continue;
        SCOPED_TRACE(cpu->title);
        std::set<int> needed(perf.by_dwarf_number.begin(), perf.by_dwarf_number.end());
        for (int reg = 0; perf.by_dwarf_number.empty() && reg < cpu->registers.count; ++reg)
            needed.insert(reg);
        needed.insert(perf.pc);
        u64 mask = 0;
        for (const int number : needed)
            mask |= u64{1} << number;
        EXPECT_EQ(perf.unwind_mask, mask);
        EXPECT_EQ(perf.link_register_mask != 0, cpu->registers.has_link_register);
        EXPECT_EQ(cpu->word_size == 4 ? cpu->programs_32_bit : cpu->programs_64_bit, cpu);
    }
}

TEST(architecture_table, gives_the_vector_page_to_kernels_that_run_32_bit_arm_programs)
{
    for (const char* uname : {"armv7l", "armv8l", "aarch64"}) {
        const vector_page_layout* page = kernel_architecture(uname).vector_page_of_programs();
        ASSERT_NE(page, nullptr) << uname;
        EXPECT_EQ(page->start.value, 0xffff0000);
    }
    for (const char* uname : {"x86_64", "i686", "mips"})
        EXPECT_EQ(kernel_architecture(uname).vector_page_of_programs(), nullptr) << uname;
}

TEST(architecture_table, guesses_from_the_registers_that_perf_records)
{
    EXPECT_STREQ(guess_architecture(0xff0fff).uname, "x86_64");
    EXPECT_STREQ(guess_architecture(0xffff).uname, "armv7l");
    EXPECT_STREQ(guess_architecture(0x1ffffffff).uname, "aarch64");
    EXPECT_TRUE(is_added_to_call_chains(u64{1} << 30));
    EXPECT_FALSE(is_added_to_call_chains(0));
    EXPECT_FALSE(is_added_to_call_chains(0xffff));
}

TEST(instruction_fields, are_read_as_the_manuals_write_them)
{
    EXPECT_EQ(bit_field(0x12345678, 31, 0), 0x12345678U);
    EXPECT_EQ(bit_field(0x12345678, 15, 8), 0x56U);
    EXPECT_EQ(bit_field(0x80000000, 31, 31), 1U);
    EXPECT_EQ(sign_extended(0x7f, 8), 127);
    EXPECT_EQ(sign_extended(0x80, 8), -128);
    EXPECT_EQ(sign_extended(0xfffffffe, 32), -2);
}

using decoded_stub = std::tuple<u64, u64, u64>; ///< start, size and GOT slot

std::vector<decoded_stub> stubs_in(const architecture& cpu, std::string_view code, u64 address)
{
    std::vector<decoded_stub> stubs;
    for (const plt_stub& stub : cpu.decode_plt({.code = code, .address = address, .got_address = 0x4000}))
        stubs.emplace_back(stub.start, stub.size, stub.got_slot.value_or(0));
    return stubs;
}

std::string instruction_words(std::initializer_list<u32> words)
{
    byte_writer code;
    for (const u32 word : words)
        code.put(word);
    return code.data;
}

TEST(plt_decoders, find_the_got_slot_on_x86)
{
    using namespace std::string_view_literals;
    const auto bare_jump = "\xff\x25\x00\x20\x00\x00\x66\x90"sv;
    EXPECT_THAT(stubs_in(x86_64_architecture, bare_jump, 0x1000),
                testing::ElementsAre(decoded_stub{0x1000, 8, 0x3006}));
    EXPECT_THAT(stubs_in(x86_architecture, bare_jump, 0x1000),
                testing::ElementsAre(decoded_stub{0x1000, 8, 0x2000}));
    const auto endbr32_and_jump_by_ebx = "\xf3\x0f\x1e\xfb\xff\xa3\xfc\xff\xff\xff\x66\x0f\x1f\x44\x00\x00"sv;
    EXPECT_THAT(stubs_in(x86_architecture, endbr32_and_jump_by_ebx, 0x1000),
                testing::ElementsAre(decoded_stub{0x1000, 16, 0x3ffc}));
    EXPECT_THAT(stubs_in(x86_64_architecture, bare_jump.substr(0, 2), 0x1000), testing::IsEmpty());
}

TEST(plt_decoders, find_the_got_slot_on_arm64)
{
    const std::string code = instruction_words({
        0x90000110, 0xf9400611, 0x91002210, 0xd61f0220,                         // through 0x20008
        0xd503245f, 0x90000110, 0xf9400a11, 0x91004210, 0xd61f0220, 0xd503201f, // bti; through 0x20010
    });
    EXPECT_THAT(stubs_in(arm64_architecture, code, 0x600),
                testing::ElementsAre(decoded_stub{0x600, 16, 0x20008}, decoded_stub{0x610, 24, 0x20010}));
}

TEST(plt_decoders, find_the_got_slot_on_arm)
{
    const std::string code = instruction_words({
        0xe28fc600, 0xe28cca01, 0xe5bcfc30,             // pc + 0 + 0x1000 + 0xc30
        0xe7fd4778, 0xe28fc600, 0xe28cca01, 0xe5bcfc24, // bx pc; pc + 0 + 0x1000 + 0xc24
        0xe59fc004, 0xe08cc00f, 0xe59cf000, 0x00001c18, // by a literal
    });
    EXPECT_THAT(stubs_in(arm_architecture, code, 0x3d4),
                testing::ElementsAre(decoded_stub{0x3d4, 12, 0x200c}, decoded_stub{0x3e0, 16, 0x2010},
                                     decoded_stub{0x3f0, 16, 0x2014}));
}

} // namespace
} // namespace op

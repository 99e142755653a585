#include "libutil++/bfd/op_bfd.h"
#include "libutil++/debug/libelf_access.h"
#include "libutil++/debug/line_program.h"
#include "tests/fixtures.h"

#include <dwarf.h>
#include <gtest/gtest.h>

namespace op {
namespace {

/// Removes one address's frames from llvm-symbolizer's output. Each gives a function and a "FILE:LINE".
strings take_symbolizer_frames(std::string_view& output)
{
    strings frames;
    while (!output.empty() && !output.starts_with("0x")) {
        frames.emplace_back(take_line(output));
        std::string_view place_and_discriminator = take_line(output);
        frames.emplace_back(take_word(place_and_discriminator));
    }
    return frames;
}

strings in_symbolizer_form(const std::vector<source_frame>& source)
{
    strings frames;
    for (const source_frame& frame : source) {
        frames.push_back(frame.function);
        frames.push_back(strf("{}:{}", base_name(frame.where.file), frame.where.line));
    }
    return frames;
}

TEST(dwarf, lines_and_inline_chains_of_libc_equal_llvm_symbolizers)
{
    const std::string path(trim(output_of("cc -print-file-name=libc.so.6")));
    const unique_fd file = open_regular(path);
    const auto elf = elf_file::read(file.get());
    ASSERT_TRUE(elf);
    const std::string debug_path = "/usr/lib/debug" + build_id_path(elf->build_id());
    ASSERT_TRUE(path_exists(debug_path)) << "install libc6-dbg";
    const auto find_dwarf = [&] {
        return std::pair(named_file{open_regular(debug_path), debug_path}, strings{""});
    };
    const auto libc = open_elf({.binary = {open_regular(path), path}, .find_dwarf = find_dwarf});

    constexpr u64 stride = 211;
    const GElf_Shdr text = elf->section(".text")->header;
    const std::string answers = output_of(strf(
        "seq {} {} {} | llvm-symbolizer --output-style=GNU --no-demangle --basenames --addresses --obj={}",
        text.sh_addr, stride, text.sh_addr + text.sh_size - 1, debug_path));
    size_t compared = 0;
    size_t inlined = 0;
    for (std::string_view rest = answers; !rest.empty();) {
        const link_address address(parse_number(take_line(rest)).value_or(0));
        strings theirs = take_symbolizer_frames(rest);
        const std::vector<source_frame> ours = libc->source_at(address, true);
        const bool neither_has_a_line = ours.empty() && theirs.at(1).ends_with(":0");
        if (neither_has_a_line)
            continue;
        theirs[theirs.size() - 2].clear(); // our outermost name comes from the symbol table instead
        ASSERT_EQ(in_symbolizer_form(ours), theirs) << strf("{:#x}", address.value);
        ++compared;
        if (ours.size() > 1)
            ++inlined;
    }
    EXPECT_GT(compared, 5000U);
    EXPECT_GT(inlined, 500U);
}

/// The opcodes for `size` bytes of code at `start`, all from one line, which must be below 65.
std::string one_line_sequence(u64 start, u64 size, u32 line)
{
    constexpr u8 extended = 0;
    byte_writer out;
    out.put(extended).varint(1 + sizeof start).put<u8>(DW_LNE_set_address).put(start);
    out.put<u8>(DW_LNS_advance_line).varint(line - 1);
    out.put<u8>(DW_LNS_copy);
    out.put<u8>(DW_LNS_advance_pc).varint(size);
    out.put(extended).varint(1).put<u8>(DW_LNE_end_sequence);
    return out.data;
}

line_program version_3_program(std::string_view opcodes, bool is_relocatable)
{
    byte_writer header;
    header.put<u8>(1);                  // minimum_instruction_length
    header.put<u8>(1);                  // default_is_stmt
    header.put<std::int8_t>(-5);        // line_base
    header.put<u8>(14);                 // line_range
    header.put<u8>(4);                  // opcode_base
    header.raw({"\0\1\1", 3});          // standard_opcode_lengths
    header.raw({"\0a.c\0\0\0\0\0", 9}); // no directories, and one file
    byte_writer unit;
    unit.put<u16>(3).put<u32>(header.data.size()).raw(header.data).raw(opcodes);
    byte_writer program;
    program.put<u32>(unit.data.size()).raw(unit.data);
    return {byte_reader(program.data), is_relocatable};
}

u32 line_at(const line_program& program, u64 address)
{
    return program.find(address).value_or(line_program::row{}).line;
}

TEST(line_program, leaves_out_the_rows_of_discarded_code)
{
    const std::string opcodes = one_line_sequence(0, 0x2000, 7) + one_line_sequence(0x1000, 0x10, 20);
    const line_program linked = version_3_program(opcodes, false);
    EXPECT_EQ(line_at(linked, 0xfff), 0U);
    EXPECT_EQ(line_at(linked, 0x100f), 20U);
    EXPECT_EQ(line_at(linked, 0x1010), 0U);
    EXPECT_EQ(line_at(version_3_program(opcodes, true), 0), 7U);
}

TEST(line_program, keeps_the_sequences_before_the_damage)
{
    std::string opcodes = one_line_sequence(0x1000, 0x10, 20) + one_line_sequence(0x2000, 0x10, 30);
    opcodes.pop_back();
    const line_program damaged = version_3_program(opcodes, false);
    EXPECT_EQ(line_at(damaged, 0x1000), 20U);
    EXPECT_EQ(line_at(damaged, 0x2000), 0U);
}

} // namespace
} // namespace op

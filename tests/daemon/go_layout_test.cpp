// Hand-laid function tables of the Go releases that are too old to be installed.
#include "daemon/unwind/go_rules.h"
#include "libutil++/debug/go_source.h"
#include "libutil++/symbols/go_header.h"
#include "tests/laid_elf.h"

#include <gtest/gtest.h>

namespace op {
namespace {

using namespace std::literals;

constexpr u64 laid_go_start = 0x10, laid_go_end = 0x40;

/// One function of 0x20 bytes. After 4 bytes, its frame grows to 24 bytes, and its line goes from 7 to 9.
std::string laid_go_table(go_version version, std::string_view name)
{
    enum place : u32 {
        index = 0x40,
        files = 0x60,
        record = 0x70,
        sizes = 0xa0,
        numbers = 0xb0,
        lines = 0xc0
    };
    constexpr u32 file_name = 0xd0, function_name = 0xe0;
    std::string table(0x100, '\0');
    const auto put = [&](size_t at, std::string_view bytes) { table.replace(at, bytes.size(), bytes); };
    const auto words = [](std::initializer_list<u64> values) {
        byte_writer out;
        for (const u64 value : values)
            out.put(value);
        return out.data;
    };

    if (version == go_version::go1_2) {
        put(0, "\xfb\xff\xff\xff\0\0\1\x08"s + words({1, laid_go_start, record, laid_go_end, files}));
    } else {
        put(0, "\xfa\xff\xff\xff\0\0\1\x08"s + words({1, 1, 0, files, 0, 0, index}));
        put(index, words({laid_go_start, record - index, laid_go_end}));
    }
    put(files, byte_writer().put(u32{2}).put(file_name).data);
    put(record, byte_writer()
                    .put(laid_go_start)
                    .put(function_name)
                    .put(u64{0})
                    .put(sizes)
                    .put(numbers)
                    .put(lines)
                    .data);
    put(sizes, "\x02\x04\x30\x1c");
    put(numbers, "\x04\x20");
    put(lines, "\x10\x04\x04\x1c");
    put(file_name, "/src/main.go");
    put(function_name, name);
    return table;
}

TEST(go_table, of_an_old_release_gives_names_and_lines)
{
    for (const go_version version : {go_version::go1_2, go_version::go1_16}) {
        laid_elf laid;
        laid.add(".gopclntab", laid_go_table(version, "main.work"));
        const std::string bytes = laid.bytes();
        const std::unique_ptr<go_source> source = go_source::open(elf_file::from_memory(bytes).value());
        ASSERT_TRUE(source);
        const link_address start(laid_go_start);
        ASSERT_TRUE(source->function_at(start + 0x1f));
        EXPECT_EQ(*source->function_at(start + 0x1f), (symbol{start, 0x20, "main.work"}));
        EXPECT_FALSE(source->function_at(start + 0x20));
        EXPECT_FALSE(source->function_at(link_address(laid_go_start - 1)));
        EXPECT_EQ(source->frames_at(start + 3, true).at(0).where, (source_line{"/src/main.go", 7}));
        EXPECT_EQ(source->frames_at(start + 4, true).at(0).where, (source_line{"/src/main.go", 9}));
    }
}

unwind_rule rule_in_laid_go_function(std::string_view name, u16 machine)
{
    const std::string table = laid_go_table(go_version::go1_16, name);
    const code_reader read = [&](link_address at, size_t size) { return table.substr(at.value, size); };
    const go_layout layout = read_go_header(read, link_address(0), std::endian::little).value();
    row_extent row;
    const link_address address(laid_go_start + 4);
    return rule_from_go_table(layout, read, address, architecture_of_elf_machine(machine), row).value();
}

TEST(go_table, without_flags_still_shows_where_stacks_start_and_switch)
{
    EXPECT_EQ(rule_in_laid_go_function("main.work", EM_X86_64).offset, 24 + 8);
    EXPECT_EQ(rule_in_laid_go_function("runtime.goexit", EM_X86_64).what, unwind_rule::kind::outermost);
    EXPECT_EQ(rule_in_laid_go_function("runtime.systemstack", EM_X86_64).what, unwind_rule::kind::unknown);
}

TEST(go_table, restores_the_link_register_of_a_preempted_function)
{
    constexpr u8 link_register = 30;
    const unwind_rule rule = rule_in_laid_go_function("runtime.asyncPreempt", EM_AARCH64);
    EXPECT_TRUE(rule.signal_frame);
    EXPECT_EQ(rule.offset, 24 + 16);
    EXPECT_EQ(rule.saved, (std::vector{saved_at(pc_column, -40), saved_at(link_register, -16)}));
}

} // namespace
} // namespace op

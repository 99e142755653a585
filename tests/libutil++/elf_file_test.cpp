#include "libutil++/debug/libelf_access.h"
#include "libutil++/elf/compressed_section.h"
#include "libutil++/os/file.h"
#include "tests/laid_elf.h"
#include "tests/peak_memory.h"

#include <gtest/gtest.h>
#include <zlib.h>

namespace op {
namespace {

constexpr int few_mb = 32; // the files below claim hundreds

TEST(elf_file, decodes_the_headers_as_libelf_does)
{
    const unique_fd file = open_regular("/proc/self/exe");
    for (const auto& elf : {elf_file::read(file.get()), elf_file::map(file.get())}) {
        ASSERT_TRUE(elf);
        GElf_Ehdr header{};
        ASSERT_TRUE(gelf_getehdr(elf->handle(), &header));
        EXPECT_EQ(laid_elf::bytes_of(elf->header()), laid_elf::bytes_of(header));
        ASSERT_EQ(elf->sections().size(), header.e_shnum);
        for (const elf_section& section : elf->sections()) {
            GElf_Shdr expected{};
            gelf_getshdr(elf->handle(section), &expected);
            EXPECT_EQ(laid_elf::bytes_of(section.header), laid_elf::bytes_of(expected));
            EXPECT_EQ(section.name, elf_strptr(elf->handle(), header.e_shstrndx, expected.sh_name));
        }
        ASSERT_EQ(elf->program_headers().size(), header.e_phnum);
        int index = 0;
        for (const GElf_Phdr& segment : elf->program_headers()) {
            GElf_Phdr expected{};
            gelf_getphdr(elf->handle(), index++, &expected);
            EXPECT_EQ(laid_elf::bytes_of(segment), laid_elf::bytes_of(expected));
        }
    }
}

TEST(elf_file, takes_no_memory_for_millions_of_sections)
{
    constexpr u64 claimed = 2'000'000;
    std::string bytes = laid_elf().bytes();
    u64 table = 0;
    change_header<Elf64_Ehdr>(bytes, 0, [&](Elf64_Ehdr& header) {
        header.e_shnum = 0;
        table = header.e_shoff;
    });
    change_header<Elf64_Shdr>(bytes, table, [](Elf64_Shdr& first) { first.sh_size = claimed; });
    const unique_fd file = temporary_file(bytes);
    ASSERT_EQ(ftruncate(file.get(), static_cast<off_t>(table + claimed * sizeof(Elf64_Shdr))), 0);

    EXPECT_LT(peak_growth_in_mb([&] { elf_file::read(file.get()); }), few_mb);
    EXPECT_EQ(elf_file::read(file.get())->segments().size(), 1U);
}

std::string compressed_zeros(size_t size)
{
    const std::string zeros(size, '\0');
    uLongf room = compressBound(size);
    std::string stream(room, '\0');
    compress2(reinterpret_cast<Bytef*>(stream.data()), &room, reinterpret_cast<const Bytef*>(zeros.data()),
              size, Z_BEST_SPEED);
    stream.resize(room);
    return laid_elf::bytes_of(Elf64_Chdr{.ch_type = ELFCOMPRESS_ZLIB, .ch_size = size, .ch_addralign = 1}) +
           stream;
}

TEST(elf_file, expands_no_table_of_names_and_no_section_past_the_limit)
{
    constexpr size_t size = 64 << 20;
    laid_elf laid;
    laid.add(".names", compressed_zeros(size), SHF_COMPRESSED).sh_type = SHT_STRTAB;
    std::string bytes = laid.bytes();
    change_header<Elf64_Ehdr>(bytes, 0, [](Elf64_Ehdr& header) { header.e_shstrndx = 1; });
    const unique_fd file = temporary_file(bytes);
    EXPECT_LT(peak_growth_in_mb([&] { elf_file::read(file.get()); }), few_mb);

    const auto elf = elf_file::read(file.get());
    const elf_section& names = elf->sections().at(1);
    EXPECT_EQ(expanded_size(*elf, names), size);
    EXPECT_EQ(expanded_contents(*elf, names, size - 1).size(), 0U);
    EXPECT_EQ(expanded_contents(*elf, names, size).size(), size);
}

TEST(elf_file, keeps_no_notes_while_it_seeks_the_build_id)
{
    laid_elf laid;
    Elf64_Shdr notes = laid.add(".note", std::string(60'000, '\0'));
    notes.sh_type = SHT_NOTE;
    for (int copy = 0; copy < 4000; ++copy)
        laid.add("", "") = notes;
    const unique_fd file = temporary_file(laid.bytes());
    EXPECT_LT(peak_growth_in_mb([&] { elf_file::read(file.get())->build_id(); }), few_mb);
}

} // namespace
} // namespace op

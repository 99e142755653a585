#include "libutil++/bfd/op_bfd.h"
#include "libutil++/elf/zip_archive.h"
#include "tests/fixtures.h"

#include <gtest/gtest.h>

namespace op {
namespace {

std::unique_ptr<op_bfd> open_symbols_of(const std::string& path)
{
    return open_elf({{open_regular(path), path}});
}

/// Expects that a file has the names without its section headers that it has with them. Gives them.
std::set<std::string> names_without_sections(const std::string& path)
{
    const scratch place;
    const std::string bare_path = place.path() + "/bare";
    output_of(strf("llvm-objcopy --strip-sections {} {}", path, bare_path));
    const auto whole = open_symbols_of(path);
    const auto bare = open_symbols_of(bare_path);
    const unique_fd file = open_regular(path);
    const elf_file elf = elf_file::read(file.get()).value();

    std::set<std::string> names;
    for (const elf_section& section : elf.sections()) {
        for (u64 offset = 0; section.is_code() && offset < section.header.sh_size; offset += 4) {
            const link_address address(section.header.sh_addr + offset);
            const symbol* expected = whole->symbol_at(address);
            const symbol* found = bare->symbol_at(address);
            // Only the stubs that jump through a slot of DT_JMPREL can be told from other code.
            const bool may_be_unnamed = !expected || section.is_plt();
            if (found ? !expected || *found != *expected : !may_be_unnamed) {
                ADD_FAILURE() << strf("{:#x} is in {}", address.value, found ? found->name : "nothing");
                return {};
            }
            if (found && names.insert(found->name).second) {
                EXPECT_EQ(bare->code_of(*found), whole->code_of(*expected));
            }
        }
    }
    return names;
}

class library_without_sections : public testing::TestWithParam<const char*> {};

TEST_P(library_without_sections, keeps_its_functions_versions_and_stubs)
{
    std::string_view command = GetParam();
    if (output_of(strf("command -v {}", take_word(command))).empty())
        GTEST_SKIP() << "the compiler is not installed";
    const scratch place;
    place.write("map", "V1 { global: work; other; local: *; }; V2 { global: work; } V1;");
    place.write("x.c", R"(int first(int), second(int);
        static __attribute__((noinline)) int hidden(int n) { return first(n) + 1; }
        int old_work(int n) { return hidden(n) + 2; }
        int new_work(int n) { return second(n) + 3; }
        int other(int n) { return hidden(n) * 5; }
        __asm__(".symver old_work, work@V1\n.symver new_work, work@@V2");)");
    output_of(strf("cd {} && {} -O1 -s -shared -nostdlib -fPIC x.c -Wl,--version-script=map -o x.so",
                   place.path(), GetParam()));
    EXPECT_EQ(names_without_sections(place.path() + "/x.so"),
              (std::set<std::string>{"first@plt", "second@plt", "work@V1", "work@@V2", "other"}));
}

INSTANTIATE_TEST_SUITE_P(linkers, library_without_sections,
                         testing::Values("gcc -Wl,--hash-style=gnu",
                                         "gcc -Wl,--hash-style=sysv,-z,noseparate-code",
                                         "gcc -Wl,-z,ibtplt,-z,now", "gcc -fuse-ld=lld", "gcc -fuse-ld=mold",
                                         "gcc -m32", "aarch64-linux-gnu-gcc", "arm-linux-gnueabihf-gcc"));

TEST(c_library_without_sections, keeps_its_names)
{
    const std::string path(trim(output_of("gcc -print-file-name=libc.so.6")));
    EXPECT_TRUE(names_without_sections(path).contains("qsort_r"));
}

/// Python's zipfile writes the archive. Each member's bytes end in its name.
std::string write_zip(const scratch& place, std::string_view preparation)
{
    place.write("pack.py", strf(R"(import zipfile
out = open("x.zip", "wb")
{}
with zipfile.ZipFile(out, "w") as archive:
    archive.comment = b"a comment"
    for number in range(6000):
        archive.writestr(f"assets/{{number:040}}", "")
    for name in ("lib/a.so", "../outside.so", "/absolute.so", "lib/b.so"):
        archive.writestr(name, "\x7fELF" + name)
    archive.writestr("lib/compressed.so", "\x7fELF" * 100, zipfile.ZIP_DEFLATED)
    archive.writestr("text", "no library")
)",
                                preparation));
    output_of(strf("cd {} && /usr/bin/python3 pack.py", place.path()));
    return place.path() + "/x.zip";
}

TEST(zip_archive, gives_just_the_stored_libraries_that_have_harmless_names)
{
    for (const char* preparation : {"", "zipfile.ZIP64_LIMIT = 8"}) {
        const scratch place;
        const std::string path = write_zip(place, preparation);
        place.write("appended", "#!/bin/sh\n" + read_file(path).value());
        for (const std::string& archive : {path, place.path() + "/appended"}) {
            const unique_fd file = open_regular(archive);
            const std::vector<zip_member> members = elf_members_within(file.get(), {});
            ASSERT_EQ(members.size(), 2U);
            for (const zip_member& member : members) {
                EXPECT_EQ(read_at(file.get(), member.bytes, 0, 100), ELFMAG + member.name);
                EXPECT_EQ(elf_members_within(file.get(), {member.bytes.start + 1, 1}).at(0).name,
                          member.name);
                const unique_fd copy = open_file_or_member(path_of_member(archive, member.name));
                EXPECT_EQ(read_at(copy.get(), 0, 100), ELFMAG + member.name);
            }
            EXPECT_TRUE(elf_members_within(file.get(), {0, members[0].bytes.start}).empty());
            EXPECT_FALSE(open_file_or_member(archive + "!/lib/compressed.so"));
        }
    }
}

} // namespace
} // namespace op

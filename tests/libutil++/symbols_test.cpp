#include "libutil++/bfd/demangle.h"
#include "libutil++/bfd/op_bfd.h"
#include "libutil++/debug/expand.h"
#include "libutil++/symbols/kallsyms.h"
#include "tests/fixtures.h"

#include <random>

#include <gmock/gmock.h>

namespace op {
namespace {

kallsyms kallsyms_of(std::string_view text)
{
    return read_kallsyms(temporary_file(text).get(), "k");
}

std::string name_in(const kallsyms_table& table, u64 address)
{
    return table.find(address).value_or(symbol()).name;
}

TEST(kallsyms, takes_any_order_aliases_tags_and_line_ends)
{
    const kallsyms all = kallsyms_of("c0000200 t late\r\n\r\nc0000100 T _stext\nc0000100 t __first\n  "
                                     "C0000100   T  first \nc0000280 D _etext\n"
                                     "c0001000 t init\nc0001100 T _einittext\nbf000010 t $a\t[m]\nbf000040 t "
                                     "b\t[m]\nbf000010 t a\t[m]\nbf100000 t prog\t[bpf]");
    EXPECT_EQ(all.kernel.find(0xc00001ff),
              (symbol{link_address(0xc0000100), 0x100, "first", {"__first", "_stext"}}));
    EXPECT_EQ(name_in(all.kernel, 0xc000027f), "late");
    EXPECT_EQ(name_in(all.kernel, 0xc0000280), "");
    EXPECT_EQ(name_in(all.kernel, 0xc0001004), "init");
    EXPECT_EQ(name_in(all.kernel, 0xc00000ff), "");
    EXPECT_EQ(name_in(all.tagged.at("m"), 0xbf000010), "a");
    EXPECT_TRUE(all.tagged.contains("bpf"));
    EXPECT_THAT([] { kallsyms_of("c0 T a\n\nc1 T\n"); },
                testing::ThrowsMessage<error>(testing::HasSubstr("line 3")));
}

TEST(kallsyms, packs_preambles_and_shared_beginnings_in_any_order)
{
    std::mt19937 random(3);
    std::vector<symbol> listed;
    strings lines;
    std::string stem;
    for (u64 at = 0xffff'ffff'8100'0000; listed.size() < 2000; at += listed.back().size) {
        stem.resize(random() % (stem.size() + 1));
        stem.append(random() % 3 * 20 + (stem.empty() ? 1 : 0), static_cast<char>('a' + random() % 3));
        const char* preamble = std::array{"", "", "__cfi_", "__pfx_", "__"}[random() % 5];
        listed.push_back({link_address(at), 1 + random() % 300, preamble + stem});
        lines.push_back(strf("{:x} t {}", at, listed.back().name));
    }
    listed.pop_back(); // it has no end
    for (int round = 0; round < 2; ++round, std::shuffle(lines.begin(), lines.end(), random)) {
        const kallsyms all = kallsyms_of(join(lines, "\n"));
        for (const symbol& s : listed)
            for (const u64 address : {s.start.value, s.start.value + s.size - 1})
                ASSERT_EQ(all.kernel.find(address), s);
    }
}

TEST(kallsyms, names_every_function_of_real_kernels)
{
    const char* data = std::getenv("OPSUITE_DATA");
    if (!data)
        GTEST_SKIP() << "OPSUITE_DATA does not name the folder of outside recordings";
    EXPECT_TRUE(
        read_kallsyms(open_expanded(strf("{}/kallsyms/armhf-restricted.xz", data)).get(), "k").hidden);
    for (const char* name : {"arm64", "armhf", "blazesym-arm32"}) {
        const std::string path = strf("{}/kallsyms/{}.xz", data, name);
        const kallsyms all = read_kallsyms(open_expanded(path).get(), name);
        const std::string lines =
            output_of("xzcat " + path +
                      R"( | awk '$2 ~ /^[tT]$/ && $3 !~ /^(\$|_e(init)?text$)/ { print $1, $3, $4 }')");
        size_t checked = 0;
        for (std::string_view rest = lines; !rest.empty();) {
            std::string_view line = take_until(rest, '\n');
            const u64 address = parse_number(take_word(line), 16).value_or(0);
            const std::string_view wanted = take_word(line), tag = take_word(line);
            symbol found =
                (tag.empty() ? all.kernel : all.tagged.at(std::string(tag.substr(1, tag.size() - 2))))
                    .find(address, 0, address + 1)
                    .value_or(symbol());
            found.aliases.push_back(found.name);
            ASSERT_THAT(found.aliases, testing::Contains(wanted)) << name;
            ++checked;
        }
        EXPECT_GT(checked, 15000U);
    }
}

TEST(plt, stubs_of_an_arm_program_have_the_names_that_objdump_gives)
{
    const char* data = std::getenv("OPSUITE_DATA");
    if (!data)
        GTEST_SKIP() << "OPSUITE_DATA does not name the folder of outside recordings";
    const std::string path = strf("{}/armhf-recording/work", data);
    const auto ours = open_elf({{open_regular(path), path}});
    const std::string labels =
        output_of("arm-linux-gnueabihf-objdump -d -j .plt " + path + " | grep '@plt>:$'");
    ASSERT_GE(std::count(labels.begin(), labels.end(), '\n'), 3);
    for (std::string_view rest = labels; !rest.empty();) {
        const symbol* stub = ours->symbol_at(link_address(parse_number(take_word(rest), 16).value_or(0) + 4));
        ASSERT_NE(stub, nullptr);
        EXPECT_EQ(strf("<{}>:", stub->name), trim(take_line(rest)));
    }
}

TEST(disassembler, says_when_libbfd_lacks_the_architecture)
{
    const auto code = open_symbol_table({{0, {{link_address(0), 4, "f"}, "\1\2\3\4"}}}, 0xfe01);
    EXPECT_THAT([&] { code->disassemble(*code->symbol_at(link_address(0)), ""); },
                testing::ThrowsMessage<error>(testing::HasSubstr("libbfd")));
}

TEST(demangle, knows_cpp_and_both_rust_manglings)
{
    EXPECT_EQ(demangle("_ZN1a1fEi@@V2", demangling::normal), "a::f(int)@@V2");
    EXPECT_EQ(demangle("_ZN1a1fEi.cold", demangling::normal), "a::f(int) [clone .cold]");
    EXPECT_EQ(demangle("_ZN4core3fmt5write17h0123456789abcdefE", demangling::normal), "core::fmt::write");
    EXPECT_EQ(demangle("_RNvCs1234_7mycrate4work", demangling::normal), "mycrate::work");
    EXPECT_EQ(demangle("_Z1fSt3mapIiiSt4lessIiESaISt4pairIKiiEEE", demangling::smart), "f(map<int, int>)");
    EXPECT_TRUE(names_function("work", ".work", {}));
    EXPECT_FALSE(names_function("work", "work@V1", {}));
}

TEST(dwarf, lines_and_inline_chains_of_libc_equal_llvm_symbolizers)
{
    const std::string path(trim(output_of("cc -print-file-name=libc.so.6")));
    const unique_fd file = open_regular(path);
    const auto elf = elf_file::read(file.get());
    ASSERT_TRUE(elf);
    const std::string debug = "/usr/lib/debug" + build_id_path(elf->build_id());
    const GElf_Shdr text = elf->section(".text")->header;
    ASSERT_TRUE(path_exists(debug)) << "install libc6-dbg";
    const auto ours = open_elf({{open_regular(path), path}, {}, [&] {
                                    return std::pair(named_file{open_regular(debug), debug}, strings{""});
                                }});
    constexpr u64 stride = 211;
    const std::string answers = output_of(strf(
        "seq {} {} {} | llvm-symbolizer --output-style=GNU --no-demangle --basenames --addresses --obj={}",
        text.sh_addr, stride, text.sh_addr + text.sh_size - 1, debug));
    size_t inlined = 0, compared = 0;
    for (std::string_view rest = answers; !rest.empty();) {
        const u64 address = parse_number(take_until(rest, '\n')).value_or(0);
        strings theirs, mine;
        while (!rest.empty() && !rest.starts_with("0x")) {
            theirs.emplace_back(take_until(rest, '\n'));
            std::string_view place = take_until(rest, '\n');
            theirs.emplace_back(take_word(place));
        }
        for (const source_frame& level : ours->source_at(link_address(address), true))
            mine.insert(mine.end(),
                        {level.function, strf("{}:{}", base_name(level.where.file), level.where.line)});
        if (theirs.at(1).ends_with(":0") && mine.empty())
            continue;
        theirs[theirs.size() - 2].clear(); // the outermost name comes from the symbol table
        ASSERT_EQ(mine, theirs) << strf("{:#x}", address);
        ++compared;
        inlined += mine.size() > 2 ? 1 : 0;
    }
    EXPECT_GT(compared, 5000U);
    EXPECT_GT(inlined, 500U);
}

} // namespace
} // namespace op

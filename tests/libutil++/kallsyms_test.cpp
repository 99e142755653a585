#include "libutil++/debug/expand.h"
#include "libutil++/symbols/kallsyms.h"
#include "tests/fixtures.h"

#include <array>
#include <random>

#include <gmock/gmock.h>

namespace op {
namespace {

kallsyms kallsyms_of(std::string_view text)
{
    return read_kallsyms(temporary_file(text).get(), "kallsyms");
}

std::string name_in(const kallsyms_table& table, u64 address)
{
    return table.find(address).value_or(symbol()).name;
}

TEST(kallsyms, takes_any_order_aliases_tags_and_line_ends)
{
    const kallsyms all = kallsyms_of("c0000200 t late\r\n"
                                     "\r\n"
                                     "c0000100 T _stext\n"
                                     "c0000100 t __first\n"
                                     "  C0000100   T  first \n"
                                     "c0000280 D _etext\n"
                                     "c0001000 t init\n"
                                     "c0001100 T _einittext\n"
                                     "bf000010 t $a\t[m]\n"
                                     "bf000040 t b\t[m]\n"
                                     "bf000010 t a\t[m]\n"
                                     "bf100000 t prog\t[bpf]");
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

/// Adjacent functions, each of whose names shares a random part of its start with the one before.
std::vector<symbol> similarly_named_functions(size_t count, std::mt19937& random)
{
    constexpr std::array prefixes{"", "", "__cfi_", "__pfx_", "__"};
    std::vector<symbol> functions;
    link_address start(0xffff'ffff'8100'0000);
    std::string stem;
    while (functions.size() < count) {
        stem.resize(random() % (stem.size() + 1));
        const size_t added_letters = random() % 3 * 20 + (stem.empty() ? 1 : 0);
        stem.append(added_letters, static_cast<char>('a' + random() % 3));
        const char* prefix = prefixes[random() % prefixes.size()];
        const u64 size = 1 + random() % 300;
        functions.push_back({start, size, prefix + stem});
        start = start + size;
    }
    return functions;
}

TEST(kallsyms, packs_prefixes_and_shared_beginnings_in_any_order)
{
    std::mt19937 random(3);
    std::vector<symbol> functions = similarly_named_functions(2000, random);
    strings in_order;
    for (const symbol& function : functions)
        in_order.push_back(strf("{:x} t {}", function.start.value, function.name));
    strings shuffled = in_order;
    std::shuffle(shuffled.begin(), shuffled.end(), random);
    functions.pop_back(); // no symbol marks its end

    for (const strings& lines : {in_order, shuffled}) {
        const kallsyms all = kallsyms_of(join(lines, "\n"));
        for (const symbol& function : functions) {
            ASSERT_EQ(all.kernel.find(function.start.value), function);
            ASSERT_EQ(all.kernel.find(function.start.value + function.size - 1), function);
        }
    }
}

/// The name and aliases of the function that starts at the address. `tag` is empty, or "[module]".
strings all_names_at(const kallsyms& all, u64 address, std::string_view tag)
{
    const kallsyms_table& table =
        tag.empty() ? all.kernel : all.tagged.at(std::string(tag.substr(1, tag.size() - 2)));
    const symbol found = table.find(address, 0, address + 1).value_or(symbol());
    strings names = found.aliases;
    names.push_back(found.name);
    return names;
}

TEST(kallsyms, names_every_function_of_real_kernels)
{
    const char* data = std::getenv("OPSUITE_DATA");
    if (!data)
        GTEST_SKIP() << "OPSUITE_DATA does not name the folder of outside recordings";
    const std::string restricted = strf("{}/kallsyms/armhf-restricted.xz", data);
    EXPECT_TRUE(read_kallsyms(open_expanded(restricted).get(), restricted).hidden);

    constexpr std::string_view list_functions =
        R"(awk '$2 ~ /^[tT]$/ && $3 !~ /^(\$|_e(init)?text$)/ { print $1, $3, $4 }')";
    for (const char* kernel : {"arm64", "armhf", "blazesym-arm32"}) {
        const std::string path = strf("{}/kallsyms/{}.xz", data, kernel);
        const kallsyms all = read_kallsyms(open_expanded(path).get(), kernel);
        const std::string functions = output_of(strf("xzcat {} | {}", path, list_functions));
        size_t checked = 0;
        for (std::string_view rest = functions; !rest.empty(); ++checked) {
            std::string_view line = take_line(rest);
            const u64 address = parse_number(take_word(line), 16).value_or(0);
            const std::string_view name = take_word(line);
            const std::string_view tag = take_word(line);
            ASSERT_THAT(all_names_at(all, address, tag), testing::Contains(name)) << kernel;
        }
        EXPECT_GT(checked, 15000U);
    }
}

} // namespace
} // namespace op

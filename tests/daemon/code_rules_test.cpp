// Rules that are read from code, checked against the tables that the compiler wrote for the same code.
#include "daemon/unwind/code_rules.h"
#include "daemon/unwind/code_text.h"
#include "daemon/unwind/dwarf_rules.h"
#include "daemon/unwind/table_loading.h"
#include "tests/fixtures.h"

#include <gmock/gmock.h>

namespace op {
namespace {

/// A library with CFI, all in memory.
struct described_library {
    explicit described_library(const std::string& path)
        : file(adopt_file(open_regular(path))),
          bytes(read_at(file->fd(), 0, static_cast<size_t>(file->status().st_size))),
          layout(load_image_layout(*file).value())
    {
        code.read = [this](link_address address, size_t size) {
            const std::optional<file_offset> offset = to_file_offset(layout.segments, address);
            return offset ? bytes.substr(offset->value, size) : std::string();
        };
        code.is_plt = [this](link_address address) { return layout.is_plt(address); };
    }

    std::optional<frame_description> fde_at(u64 address) const
    {
        const auto fde = layout.eh_frame_index->find(link_address(address), code.read, layout.address_size);
        return fde && fde->covers(link_address(address)) ? fde : std::nullopt;
    }

    shared_file file;
    std::string bytes;
    image_layout layout;
    image_code code;
};

/// Where a rule has the return address: its distance from the base register, or nothing for a register.
std::optional<i64> slot_of_return_address(const unwind_rule& rule)
{
    for (const register_rule& saved : rule.saved)
        if (saved.reg == rule.return_column && saved.how == register_rule::kind::at_offset)
            return rule.offset + saved.offset;
    return std::nullopt;
}

struct agreement {
    size_t same = 0, not_found = 0, not_comparable = 0;
    strings different;

    void add(u64 address, const unwind_rule& by_table, const std::optional<unwind_rule>& by_code,
             bool interrupted)
    {
        if (!by_code) {
            ++not_found;
            return;
        }
        // One may count from fp and the other from sp. Between its save and the next call, lr is in two
        // places.
        const bool is_step = by_code->what == unwind_rule::kind::step;
        const std::optional<i64> table_slot = slot_of_return_address(by_table),
                                 code_slot = slot_of_return_address(*by_code);
        const bool has_same_slot = table_slot == code_slot || (interrupted && (!table_slot || !code_slot));
        if (is_step && by_code->base != by_table.base)
            ++not_comparable;
        else if (is_step && by_code->offset == by_table.offset && has_same_slot)
            ++same;
        else
            different.push_back(strf("{:#x}", address));
    }
};

/// At every `stride`th instruction and call of the library.
agreement compare_with_tables(const described_library& library, size_t stride)
{
    const architecture_rules& rules = *library.layout.architecture;
    const Elf64_Shdr text = elf_file::read(library.file->fd())->section(".text")->header;
    agreement found;
    const auto compare = [&](const frame_description& fde, u64 address, bool interrupted) {
        row_extent row;
        const std::optional<unwind_rule> by_table = rule_from_fde(fde, link_address(address), rules.cpu, row);
        if (by_table && by_table->what == unwind_rule::kind::step && by_table->programs.empty())
            found.add(address, *by_table,
                      rule_from_code(rules, library.code, {link_address(address), interrupted}), interrupted);
    };
    size_t instructions = 0, calls = 0;
    std::optional<frame_description> fde;
    for (u64 address = text.sh_addr; address < text.sh_addr + text.sh_size;) {
        if (!fde || !fde->covers(link_address(address)))
            fde = library.fde_at(address);
        const std::optional<placed_step> step =
            fde ? code_text(rules, library.code).at(address) : std::nullopt;
        if (step && step->then != code_step::flow::padding && ++instructions % stride == 0)
            compare(*fde, address, true);
        if (step && step->is_call() && ++calls % (stride / 4 + 1) == 0)
            compare(*fde, step->end() - 1, false);
        address = step ? step->end() : address + rules.dialect->alignment;
    }
    return found;
}

struct code_rules_of_libc : testing::TestWithParam<const char*> {};

TEST_P(code_rules_of_libc, agree_with_its_tables)
{
    const std::string path(
        trim(output_of(strf("{} -print-file-name=libc.so.6 2> /dev/null || true", GetParam()))));
    if (!path.starts_with('/'))
        GTEST_SKIP() << GetParam() << " is not installed";
    const described_library library(path);
    const agreement found = compare_with_tables(library, 197);
    EXPECT_GT(found.same, 1000U);
    EXPECT_LE(found.not_found, found.same / 50);
    // Those that differ are on their way to abort(), or in assembly whose table is wrong.
    EXPECT_LE(found.different.size(), found.same / 100) << join(found.different, " ");
}

INSTANTIATE_TEST_SUITE_P(compilers, code_rules_of_libc,
                         testing::Values("x86_64-linux-gnu-gcc", "aarch64-linux-gnu-gcc"));

} // namespace
} // namespace op

// Our reading of CFI, against libdw's.
#include "daemon/unwind/unwind_table.h"
#include "tests/fixtures.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gtest/gtest.h>

namespace op {
namespace {

std::string text_of(std::span<const Dwarf_Op> operations)
{
    std::string text;
    for (const Dwarf_Op& step : operations)
        text += strf(" {:#x}({},{})", step.atom, step.number, step.number2);
    return text;
}

std::vector<Dwarf_Op> as_operations(const expression& program)
{
    std::vector<Dwarf_Op> operations;
    for (const operation& step : program)
        operations.push_back({step.code, step.first, step.second});
    return operations;
}

/// As libdw would give it.
std::vector<Dwarf_Op> as_operations(const register_rule& saved, const unwind_rule& rule)
{
    using enum register_rule::kind;
    const auto operand = static_cast<u64>(saved.offset);
    if (saved.how == in_register)
        return {{DW_OP_regx, operand}};
    std::vector<Dwarf_Op> operations{{DW_OP_call_frame_cfa}};
    if (saved.how == at_expression || saved.how == is_expression)
        operations = as_operations(rule.programs.at(static_cast<size_t>(operand)));
    else if (operand != 0)
        operations.push_back({DW_OP_plus_uconst, operand});
    if (saved.how == is_offset || saved.how == is_expression)
        operations.push_back({DW_OP_stack_value});
    return operations;
}

std::string text_of(const unwind_rule& rule)
{
    if (rule.what != unwind_rule::kind::step)
        return rule.what == unwind_rule::kind::outermost ? "outermost" : "no rule";
    const std::vector<Dwarf_Op> cfa =
        rule.cfa_is_expression
            ? as_operations(rule.programs[0])
            : std::vector<Dwarf_Op>{{DW_OP_bregx, rule.base, static_cast<u64>(rule.offset)}};
    std::string text = strf("return {} signal {} cfa{}", rule.return_column, rule.signal_frame, text_of(cfa));
    for (const register_rule& saved : rule.saved)
        text += strf("; r{}{}", saved.reg, text_of(as_operations(saved, rule)));
    return text;
}

std::string text_of(Dwarf_Frame* frame, const dwarf_registers& numbers)
{
    bool is_signal = false;
    const int return_column = dwarf_frame_info(frame, nullptr, nullptr, &is_signal);
    Dwarf_Op* operations = nullptr;
    size_t count = 0;
    dwarf_frame_cfa(frame, &operations, &count);
    std::string text =
        strf("return {} signal {} cfa{}", return_column, is_signal, text_of({operations, count}));
    for (int reg = 0; reg < numbers.count; ++reg) {
        Dwarf_Op storage[3];
        dwarf_frame_register(frame, reg, storage, &operations, &count);
        if (count == 0 && operations && reg == return_column)
            return "outermost";
        const bool sp_is_cfa = reg == numbers.sp && count == 2 &&
                               operations[0].atom == DW_OP_call_frame_cfa &&
                               operations[1].atom == DW_OP_stack_value;
        const bool is_arms_default_for_pc =
            numbers.has_link_register && reg == 15 && count == 1 && operations[0].atom == DW_OP_regx;
        if (count != 0 && !sp_is_cfa && !is_arms_default_for_pc)
            text += strf("; r{}{}", reg, text_of({operations, count}));
    }
    return text;
}

/// Compares the last byte of each row, and gives their number.
size_t compare_with_libdw(const std::string& path, bool in_debug_frame = false)
{
    const shared_file file = adopt_file(open_regular(path));
    const auto elf = file ? elf_file::map(file->fd()) : std::nullopt;
    if (!elf)
        return 0;
    const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(
        in_debug_frame ? dwarf_begin_elf(elf->handle(), DWARF_C_READ, nullptr) : nullptr, dwarf_end);
    const std::unique_ptr<Dwarf_CFI, decltype(&dwarf_cfi_end)> eh_frame(dwarf_getcfi_elf(elf->handle()),
                                                                        dwarf_cfi_end);
    Dwarf_CFI* cfi = in_debug_frame ? dwarf_getcfi(dwarf.get()) : eh_frame.get();
    const architecture& cpu = architecture_of_elf_machine(elf->header().e_machine);
    const load_segments segments = elf->segments();
    const GElf_Shdr& text = elf->section(".text")->header;

    unwind_table table(file, path);
    size_t compared = 0;
    for (u64 address = text.sh_addr; address < text.sh_addr + text.sh_size;) {
        Dwarf_Frame* frame = nullptr;
        if (dwarf_cfi_addrframe(cfi, address++, &frame) != 0)
            continue;
        const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> owner(frame, std::free);
        // libdw finds no caller where the return address stays in another register, as in AArch64's
        // rawmemchr.
        if (dwarf_frame_info(frame, nullptr, &address, nullptr) != cpu.registers.return_column)
            continue;
        const file_offset last = to_file_offset(segments, link_address(address - 1)).value_or(file_offset());
        const std::string ours = text_of(table.find(last, true, false));
        const std::string theirs = text_of(frame, cpu.registers);
        if (ours != theirs) {
            ADD_FAILURE() << strf("{} at {:#x}:\n{}\n{}", path, address - 1, ours, theirs);
            break;
        }
        ++compared;
    }
    return compared;
}

TEST(cfi, gives_libdws_rule_for_every_row_of_libc)
{
    EXPECT_GT(compare_with_libdw(std::string(trim(output_of("cc -print-file-name=libc.so.6")))), 10'000U);
}

TEST(cfi, gives_libdws_rules_on_other_architectures_and_without_a_linkers_index)
{
    const scratch place;
    const std::string program = place.path() + "/program";
    const auto compile = [&](std::string_view compiler, std::string_view flags) {
        unlink(program.c_str());
        output_of(strf("{} -O2 -D_GNU_SOURCE -pthread {} {}/../workloads/chain.c -o {}", compiler, flags,
                       FIXTURES_FOLDER, program));
    };
    compile("cc", "-Wl,--no-eh-frame-hdr");
    EXPECT_GT(compare_with_libdw(program), 20U);
    compile("cc", "-g -gz -fno-asynchronous-unwind-tables");
    EXPECT_GT(compare_with_libdw(program, true), 20U);

    if (output_of("which aarch64-linux-gnu-gcc").empty() ||
        output_of("which arm-linux-gnueabihf-gcc").empty())
        GTEST_SKIP() << "the ARM compilers are not installed";
    compile("aarch64-linux-gnu-gcc", "-static -mbranch-protection=standard");
    EXPECT_GT(compare_with_libdw(program), 2000U);
    compile("arm-linux-gnueabihf-gcc", "-g");
    EXPECT_GT(compare_with_libdw(program, true), 20U);
}

} // namespace
} // namespace op

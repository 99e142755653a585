#include "daemon/unwind/dwarf_rules.h"

#include "libutil++/base/bytes.h"
#include "libutil++/elf/compressed_section.h"

#include <cstdlib>

#include <dwarf.h>
#include <elfutils/libdw.h>

namespace op {
namespace {

constexpr size_t longest_expression = 32;

expression to_expression(const Dwarf_Op* ops, size_t count)
{
    expression program;
    for (size_t i = 0; i < count && count <= longest_expression; ++i)
        program.push_back({ops[i].atom, ops[i].number, ops[i].number2});
    return program;
}

register_rule reduce_register(u8 reg, const Dwarf_Op* ops, size_t count, std::vector<expression>& programs)
{
    using enum register_rule::kind;
    const bool is_value = ops[count - 1].atom == DW_OP_stack_value;
    count -= is_value ? 1 : 0;
    if (count == 1 && ops[0].atom == DW_OP_regx && ops[0].number < 32)
        return {reg, in_register, static_cast<i64>(ops[0].number)};
    if (ops[0].atom == DW_OP_call_frame_cfa &&
        (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst)))
        return {reg, is_value ? is_offset : at_offset, count == 1 ? 0 : static_cast<i64>(ops[1].number)};
    programs.push_back(to_expression(ops, count));
    return {reg, is_value ? is_expression : at_expression, static_cast<i64>(programs.size() - 1)};
}

using dwarf_frame = std::unique_ptr<Dwarf_Frame, decltype(&std::free)>;

dwarf_frame frame_at(Dwarf_CFI* cfi, u64 address)
{
    Dwarf_Frame* found = nullptr;
    return {cfi && dwarf_cfi_addrframe(cfi, address, &found) == 0 ? found : nullptr, std::free};
}

/// A row's end is reliable, but after DW_CFA_restore_state libdw gives the start of the remembered row, which
/// is usually an epilogue's. An earlier address is in the same row only if its row has the same end.
u64 proven_start(Dwarf_CFI* cfi, u64 claimed, u64 address, u64 end)
{
    constexpr u64 long_epilogue = 32;
    for (const u64 start : {claimed, claimed + long_epilogue}) {
        Dwarf_Addr other_end = 0;
        if (const dwarf_frame other = frame_at(start < address ? cfi : nullptr, start);
            other && dwarf_frame_info(other.get(), nullptr, &other_end, nullptr) >= 0 && other_end == end)
            return start;
    }
    return address;
}

/// libdw would read and expand every debug section of the real file, so it is given a file with this one
/// alone.
template <typename Header, typename Section>
std::string file_with_only(const elf_file& original, std::string_view debug_frame)
{
    constexpr std::string_view names("\0.shstrtab\0.debug_frame\0", 24);
    Header header{};
    std::memcpy(header.e_ident, original.header().e_ident, EI_NIDENT);
    header.e_type = ET_DYN;
    header.e_machine = original.header().e_machine;
    header.e_version = EV_CURRENT;
    header.e_shoff = header.e_ehsize = sizeof header;
    header.e_shentsize = sizeof(Section);
    header.e_shnum = 3;
    header.e_shstrndx = 1;
    Section sections[3] = {};
    constexpr u32 names_start = sizeof header + sizeof sections;
    sections[1] = {1, SHT_STRTAB, 0, 0, names_start, static_cast<u32>(names.size())};
    sections[2] = {11,
                   SHT_PROGBITS,
                   0,
                   0,
                   names_start + static_cast<u32>(names.size()),
                   static_cast<u32>(debug_frame.size())};
    return std::string(reinterpret_cast<const char*>(&header), sizeof header)
        .append(reinterpret_cast<const char*>(sections), sizeof sections)
        .append(names)
        .append(debug_frame);
}

} // namespace

dwarf_rules dwarf_rules::from_eh_frame(const elf_file& elf)
{
    dwarf_rules table;
    for (const elf_section& section : elf.sections())
        if (section.name.starts_with(".eh_frame"))
            table.size_ += std::min(section.header.sh_size, 2 * largest_unwind_table);
    if (elf.sections().size() <= 1) // libdw then reads from the table to the end of the file
        for (const load_segment& segment : elf.segments())
            table.size_ += std::min(segment.size, 2 * largest_unwind_table);
    Dwarf_CFI* cfi =
        table.size_ > 4 && table.size_ <= largest_unwind_table ? dwarf_getcfi_elf(elf.handle()) : nullptr;
    if (!cfi)
        return {};
    table.cfi_.reset(cfi, [elf](Dwarf_CFI* done) { dwarf_cfi_end(done); });
    return table;
}

dwarf_rules dwarf_rules::from_debug_frame(const elf_file& elf)
{
    const elf_section* section = elf.section(".debug_frame");
    const std::string contents =
        section ? expanded_contents(elf, *section, largest_unwind_table) : std::string();
    if (contents.empty() || elf.big_endian() != (std::endian::native == std::endian::big))
        return {};
    const auto bytes = std::make_shared<std::string>(
        elf.is_64_bit() ? file_with_only<Elf64_Ehdr, Elf64_Shdr>(elf, contents)
                        : file_with_only<Elf32_Ehdr, Elf32_Shdr>(elf, contents));
    const auto small = elf_file::from_memory(*bytes);
    Dwarf* dwarf = small ? dwarf_begin_elf(small->handle(), DWARF_C_READ, nullptr) : nullptr;
    if (!dwarf)
        return {};
    dwarf_rules table;
    table.size_ = bytes->size();
    table.cfi_.reset(dwarf_getcfi(dwarf), [dwarf, bytes, small](Dwarf_CFI*) { dwarf_end(dwarf); });
    return table;
}

std::optional<unwind_rule> dwarf_rules::find(link_address address, const architecture& cpu,
                                             row_extent& row) const
{
    const dwarf_frame frame = frame_at(cfi_.get(), address.value);
    Dwarf_Frame* found = frame.get();
    if (!found)
        return std::nullopt;
    const dwarf_registers& traits = cpu.registers;
    unwind_rule rule{unwind_rule::kind::step};
    rule.saved.reserve(8);
    Dwarf_Addr start = 0, end = 0;
    const int return_column = dwarf_frame_info(found, &start, &end, &rule.signal_frame);
    Dwarf_Op* ops = nullptr;
    size_t count = 0;
    if (return_column < 0 || return_column >= traits.count || dwarf_frame_cfa(found, &ops, &count) != 0 ||
        count == 0 || count > longest_expression)
        return std::nullopt;
    rule.return_column = static_cast<u8>(return_column);
    if (count == 1 && ops[0].atom == DW_OP_bregx && ops[0].number < traits.count) {
        rule.base = static_cast<u8>(ops[0].number);
        rule.offset = static_cast<i64>(ops[0].number2);
    } else {
        rule.cfa_is_expression = true;
        rule.programs.push_back(to_expression(ops, count));
    }
    for (u8 reg = 0; reg < traits.count; ++reg) {
        Dwarf_Op room[3];
        if (dwarf_frame_register(found, reg, room, &ops, &count) != 0)
            return std::nullopt;
        if (count == 0 && ops != nullptr && reg == rule.return_column) // undefined, rather than unchanged
            return unwind_rule{unwind_rule::kind::outermost};
        if (count == 0)
            continue;
        const register_rule saved = reduce_register(reg, ops, count, rule.programs);
        if (reg != traits.sp || saved != register_rule{reg, register_rule::kind::is_offset})
            rule.saved.push_back(saved);
    }
    if (end > address.value)
        row = {address.value - proven_start(cfi_.get(), start, address.value, end), end - address.value};
    return rule;
}

} // namespace op

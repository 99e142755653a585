// x86-64 and 32-bit x86, which share their instruction encodings.
#include "libutil++/arch/encoding.h"
#include "libutil++/arch/table.h"

#include <elf.h>

namespace op::x86 {
namespace {

/// perf's numbers. r8 to r15 follow each other.
enum perf_register : u8 { ax, bx, cx, dx, si, di, bp, sp, ip, r8 = 16, r9, r10, r11, r12, r13, r14, r15 };

constexpr u8 in_dwarf_order_64[] = {ax, dx, cx, bx, si, di, bp, sp, r8, r9, r10, r11, r12, r13, r14, r15};
constexpr u8 in_dwarf_order_32[] = {ax, cx, dx, bx, sp, bp, si, di};
constexpr u8 argument_registers_64[] = {di, si, dx, cx, r8, r9};
constexpr u64 mask_of_ax_to_ip = 0x1ff;
constexpr u64 mask_of_r8_to_r15 = u64{0xff} << r8;

/// An instruction of a PLT stub, known by its first bytes. Its operand, if it has one, follows them.
struct stub_instruction {
    std::string_view opcode;
    size_t length;

    bool starts(std::string_view code) const { return code.starts_with(opcode); }
    u32 operand_in(std::string_view code) const { return code_word_at(code, opcode.size()); }
};

constexpr stub_instruction jump_through_slot{"\xff\x25", 6}; // jmp *disp(%rip); in 32-bit code, jmp *address
constexpr stub_instruction jump_through_ebx{"\xff\xa3", 6};  // jmp *disp(%ebx), where ebx points at the GOT
constexpr stub_instruction push_immediate{"\x68", 5};
constexpr stub_instruction two_byte_nop{"\x66\x90", 2};

/// What may stand before a stub's jump or push, in this order.
constexpr stub_instruction stub_preamble[] = {
    {"\xf3\x0f\x1e", 4}, // endbr64 or endbr32
    {"\x41\xbb", 6},     // mov $index, %r11d, from mold
    {"\xb9", 5},         // mov $index, %ecx, from mold
    {"\xf2", 1},         // the prefix bnd
};

/// Stubs that are a bare jump take 8 bytes, and all others 16.
size_t plt_entry_size(const plt_section& section)
{
    constexpr size_t bare_size = 8, full_size = 16;
    const std::string_view code = section.code;
    const bool starts_with_bare_jump =
        jump_through_slot.starts(code) &&
        two_byte_nop.starts(code.substr(std::min(jump_through_slot.length, code.size())));
    return starts_with_bare_jump || section.entry_size == bare_size ? bare_size : full_size;
}

std::string_view without_preamble(std::string_view entry)
{
    for (const stub_instruction& instruction : stub_preamble)
        if (instruction.starts(entry))
            entry.remove_prefix(std::min(instruction.length, entry.size()));
    return entry;
}

enum class slot_addressing { rip_relative, absolute };

plt_stub decode_stub(const plt_section& section, size_t position, size_t size, slot_addressing addressing)
{
    plt_stub stub{section.address + position, size};
    const std::string_view rest = without_preamble(section.code.substr(position, size));
    if (jump_through_slot.starts(rest)) {
        const u32 operand = jump_through_slot.operand_in(rest);
        const u64 end_of_jump = stub.start + (size - rest.size()) + jump_through_slot.length;
        if (addressing == slot_addressing::rip_relative)
            stub.got_slot = end_of_jump + static_cast<u64>(sign_extended(operand, 32));
        else
            stub.got_slot = operand;
    } else if (jump_through_ebx.starts(rest) && section.got_address) {
        stub.got_slot = static_cast<u32>(*section.got_address + jump_through_ebx.operand_in(rest));
    } else if (push_immediate.starts(rest)) {
        // A 64-bit stub pushes its relocation's index, and a 32-bit stub its offset in bytes.
        stub.relocation_index = push_immediate.operand_in(rest) / (section.is_64_bit ? 1 : sizeof(Elf32_Rel));
    }
    return stub;
}

template <slot_addressing Addressing>
std::vector<plt_stub> decode_plt(const plt_section& section)
{
    std::vector<plt_stub> stubs;
    const size_t size = plt_entry_size(section);
    for (size_t position = 0; position + size <= section.code.size(); position += size)
        stubs.push_back(decode_stub(section, position, size, Addressing));
    return stubs;
}

/// A branch's displacement is its last field, and is 0 until it is relocated. So the branch seems to lead to
/// the next instruction, and its relocation lies just before that.
bool supplies_branch_target(link_address relocation, link_address instruction, link_address target)
{
    constexpr u64 longest_instruction = 15, longest_operands = 8;
    const bool leads_to_next_instruction = target - instruction <= longest_instruction;
    return leads_to_next_instruction && relocation < target && target <= relocation + longest_operands;
}

} // namespace
} // namespace op::x86

namespace op {

constinit const architecture x86_64_architecture{
    .title = "x86-64",
    .elf_machine = EM_X86_64,
    .uname = "x86_64",
    .programs_32_bit = &x86_architecture,
    .programs_64_bit = &x86_64_architecture,
    .word_size = 8,
    .registers = {.sp = 7, .fp = 6, .return_column = 16, .count = 17},
    .perf = {.unwind_mask = x86::mask_of_ax_to_ip | x86::mask_of_r8_to_r15,
             .pc = x86::ip,
             .by_dwarf_number = x86::in_dwarf_order_64,
             .arguments = x86::argument_registers_64},
    .first_argument_in_pt_regs = 14 * sizeof(u64), // di
    .decode_plt = x86::decode_plt<x86::slot_addressing::rip_relative>,
    .disassembly = {.name_for_32_bit = "i386:x64-32",
                    .name_for_64_bit = "i386:x86-64",
                    .file_format = "elf64-x86-64",
                    .supplies_branch_target = x86::supplies_branch_target},
};

constinit const architecture x86_architecture{
    .title = "32-bit x86",
    .elf_machine = EM_386,
    .uname = "i686",
    .other_unames = "i?86",
    .programs_32_bit = &x86_architecture,
    .programs_64_bit = &x86_64_architecture, // a 64-bit kernel also says "i686", to the 32-bit personality
    .word_size = 4,
    .registers = {.sp = 4, .fp = 5, .return_column = 8, .count = 9},
    .perf = {.unwind_mask = x86::mask_of_ax_to_ip, .pc = x86::ip, .by_dwarf_number = x86::in_dwarf_order_32},
    .decode_plt = x86::decode_plt<x86::slot_addressing::absolute>,
    .disassembly = {.name_for_32_bit = "i386",
                    .name_for_64_bit = "i386",
                    .file_format = "elf32-i386",
                    .supplies_branch_target = x86::supplies_branch_target},
};

} // namespace op

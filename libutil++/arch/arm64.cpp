// AArch64.
#include "libutil++/arch/arm64.h"

#include "libutil++/arch/encoding.h"
#include "libutil++/arch/table.h"

#include <elf.h>

namespace op::arm64 {
namespace {

constexpr u8 argument_registers[] = {0, 1, 2, 3, 4, 5, 6, 7};

constexpr instruction_encoding adrp_x16{0x9f00001f, 0x90000010};         // adrp x16, page
constexpr instruction_encoding ldr_x17_from_x16{0xffc003ff, 0xf9400211}; // ldr x17, [x16, #imm12 * 8]
constexpr instruction_encoding add_to_x16{0xffc003ff, 0x91000210};       // add x16, x16, #imm12
constexpr u32 br_x16 = 0xd61f0200;
constexpr u32 bti_c = 0xd503245f;

/// What the adrp at this address puts in its register.
u64 adrp_result(u32 adrp, u64 address)
{
    const i64 pages = sign_extended(bit_field(adrp, 23, 5) << 2 | bit_field(adrp, 30, 29), 21);
    return (address / adrp_page_size + static_cast<u64>(pages)) * adrp_page_size;
}

u64 imm12_of(u32 instruction)
{
    return bit_field(instruction, 21, 10);
}

/// A stub is: adrp x16, page; ldr x17, [x16, #offset]; add x16, x16, #offset; br x17. With branch target
/// identification it also has a bti before these, and one more instruction among or after them.
std::vector<plt_stub> decode_plt(const plt_section& section)
{
    constexpr u64 plain_size = 4 * instruction_size, size_with_bti = 6 * instruction_size;
    std::vector<plt_stub> stubs;
    for (size_t position = 0; position + plain_size <= section.code.size(); position += instruction_size) {
        const u32 adrp = code_word_at(section.code, position);
        const u32 load = code_word_at(section.code, position + instruction_size);
        if (!adrp_x16.matches(adrp) || !ldr_x17_from_x16.matches(load))
            continue;
        const u64 address = section.address + position;
        const u64 got_slot = adrp_result(adrp, address) + imm12_of(load) * sizeof(u64);
        const bool has_bti =
            position != 0 && code_word_at(section.code, position - instruction_size) == bti_c;
        if (has_bti)
            stubs.push_back({address - instruction_size, size_with_bti, got_slot});
        else
            stubs.push_back({address, plain_size, got_slot});
    }
    return stubs;
}

/// A stub is: adrp x16, page; add x16, x16, #offset; br x16.
std::optional<runtime_address> target_of_module_stub(std::string_view code, runtime_address stub)
{
    const u32 adrp = code_word_at(code, 0);
    const u32 add = code_word_at(code, instruction_size);
    const u32 branch = code_word_at(code, 2 * instruction_size);
    if (!adrp_x16.matches(adrp) || !add_to_x16.matches(add) || branch != br_x16)
        return std::nullopt;
    return runtime_address(adrp_result(adrp, stub.value) + imm12_of(add));
}

constexpr u64 mask_of_x0_to_pc = (u64{1} << (pc + 1)) - 1;

/// No other architecture's user registers have numbers as high as the pc's.
bool is_typical_mask(u64 mask)
{
    return mask >> pc != 0;
}

} // namespace
} // namespace op::arm64

namespace op {

constinit const architecture arm64_architecture{
    .title = "AArch64",
    .elf_machine = EM_AARCH64,
    .uname = "aarch64",
    .other_unames = "arm64",
    .compat_uname = "armv8l",
    .programs_32_bit = &arm_architecture,
    .programs_64_bit = &arm64_architecture,
    .word_size = 8,
    .registers = {.sp = arm64::sp,
                  .fp = arm64::fp,
                  .return_column = arm64::lr,
                  .count = 32,
                  .has_link_register = true},
    .perf = {.unwind_mask = arm64::mask_of_x0_to_pc,
             .link_register_mask = u64{1} << arm64::lr,
             .pc = arm64::pc,
             .arguments = arm64::argument_registers,
             .added_to_call_chains = u64{1} << arm64::lr,
             .is_typical_mask = arm64::is_typical_mask},
    .return_address_mask = ~arm64::authentication_bits,
    .frame_record_gives_sp = false, // the record may lie anywhere in its frame
    .first_argument_in_pt_regs = 0,
    .decode_plt = arm64::decode_plt,
    .module_stubs = {.size = 3 * arm64::instruction_size, .target_of = arm64::target_of_module_stub},
    .disassembly = {.name_for_32_bit = "aarch64",
                    .name_for_64_bit = "aarch64",
                    .file_format = "elf64-littleaarch64"},
};

} // namespace op

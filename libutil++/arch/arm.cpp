// 32-bit ARM, with its ARM and Thumb instruction sets.
#include "libutil++/arch/arm.h"

#include "libutil++/arch/table.h"

#include <elf.h>

namespace op::arm {
namespace {

constexpr u8 argument_registers[] = {0, 1, 2, 3};

constexpr instruction_encoding add_ip_pc_immediate{0xfffff000, 0xe28fc000}; // add ip, pc, #n
constexpr instruction_encoding add_ip_ip_immediate{0xfffff000, 0xe28cc000}; // add ip, ip, #n
constexpr instruction_encoding ldr_pc_from_ip{0xfffff000, 0xe5bcf000};      // ldr pc, [ip, #n]!
constexpr instruction_encoding thumb_bx_pc{0x0000ffff, 0x00004778};         // bx pc, and 2 bytes of padding
constexpr u32 ldr_ip_literal = 0xe59fc004;                                  // ldr ip, [pc, #4]
constexpr u32 add_ip_ip_pc = 0xe08cc00f;

/// Decodes: ldr ip, [pc, #4]; add ip, ip, pc; ldr pc, [ip]; .word distance.
std::optional<plt_stub> stub_with_literal(const plt_section& section, size_t position)
{
    const auto word = [&](size_t index) { return code_word_at(section.code, position + index * word_size); };
    if (word(0) != ldr_ip_literal || word(1) != add_ip_ip_pc)
        return std::nullopt;
    const u64 start = section.address + position;
    const u64 pc_at_add = start + word_size + pc_read_ahead;
    return plt_stub{start, 4 * word_size, static_cast<u32>(pc_at_add + word(3))};
}

/// Decodes: add ip, pc, #n; any number of add ip, ip, #n; ldr pc, [ip, #n]!. For callers in Thumb code a
/// bx pc may come first.
std::optional<plt_stub> stub_with_immediates(const plt_section& section, size_t position)
{
    const auto word_at = [&](size_t at) { return code_word_at(section.code, at); };
    if (!add_ip_pc_immediate.matches(word_at(position)))
        return std::nullopt;
    u64 ip = section.address + position + pc_read_ahead + rotated_immediate(word_at(position));
    size_t last = position + word_size;
    for (; add_ip_ip_immediate.matches(word_at(last)); last += word_size)
        ip += rotated_immediate(word_at(last));
    if (!ldr_pc_from_ip.matches(word_at(last)))
        return std::nullopt;
    const auto got_slot = static_cast<u32>(ip + bit_field(word_at(last), 11, 0));
    const bool has_thumb_entry = position != 0 && thumb_bx_pc.matches(word_at(position - word_size));
    const size_t first = has_thumb_entry ? position - word_size : position;
    return plt_stub{section.address + first, last + word_size - first, got_slot};
}

std::vector<plt_stub> decode_plt(const plt_section& section)
{
    constexpr size_t shortest_stub = 3 * word_size;
    std::vector<plt_stub> stubs;
    for (size_t position = 0; position + shortest_stub <= section.code.size(); position += word_size)
        for (const auto decode : {stub_with_literal, stub_with_immediates})
            if (const std::optional<plt_stub> stub = decode(section, position))
                stubs.push_back(*stub);
    return stubs;
}

/// The "kernel-provided user helpers" of the kernel's documentation.
constexpr vector_page_layout::helper user_helpers[] = {
    {0xf60, 0x40, "__kuser_cmpxchg64"},
    {0xfa0, 0x20, "__kuser_memory_barrier"},
    {0xfc0, 0x20, "__kuser_cmpxchg"},
    {0xfe0, 0x1c, "__kuser_get_tls"},
};
constexpr vector_page_layout high_vectors{runtime_address(0xffff0000), user_helpers};

constexpr u64 mask_of_r0_to_pc = 0xffff;

bool is_typical_mask(u64 mask)
{
    return mask == mask_of_r0_to_pc;
}

} // namespace
} // namespace op::arm

namespace op {

constinit const architecture arm_architecture{
    .title = "32-bit ARM",
    .elf_machine = EM_ARM,
    .uname = "armv7l",
    .other_unames = "arm*",
    .programs_32_bit = &arm_architecture,
    .word_size = arm::word_size,
    .registers = {.sp = arm::sp,
                  .fp = arm::fp,
                  .return_column = arm::lr,
                  .count = arm::register_count,
                  .has_link_register = true},
    .perf = {.unwind_mask = arm::mask_of_r0_to_pc,
             .link_register_mask = u64{1} << arm::lr,
             .pc = arm::pc,
             .arguments = arm::argument_registers,
             .is_typical_mask = arm::is_typical_mask},
    .has_thumb_bit = true,
    // The kernel expects APCS frames, which compilers no longer make, and so gives false callers.
    .kernel_walks_user_stacks_soundly = false,
    .kernel_walks_by_frame_records = false,
    .kernel_returns_to_entry_labels = true, // such as ret_fast_syscall
    .can_be_probed_by_64_bit_kernel = false,
    .first_argument_in_pt_regs = 0,
    .vector_page = &arm::high_vectors,
    .decode_plt = arm::decode_plt,
    .disassembly = {.name_for_32_bit = "arm",
                    .name_for_64_bit = "arm",
                    .file_format = "elf32-littlearm",
                    .thumb_option = "force-thumb",
                    .main_set_option = "no-force-thumb"},
};

} // namespace op

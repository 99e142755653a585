#include "daemon/unwind/rule.h"

#include "libutil++/base/bytes.h"

namespace op {
namespace {

unwind_rule make_frame_pointer_rule(cpu_type cpu)
{
    const cpu_traits t = traits_of(cpu);
    const i64 word = t.word_size;
    return {.what = unwind_rule::kind::step,
            .base = t.fp,
            .return_column = t.return_column,
            .guessed = true,
            .by_frame_pointer = true,
            .offset = 2 * word,
            .saved = {{t.fp, register_rule::kind::at_offset, -2 * word},
                      {t.return_column, register_rule::kind::at_offset, -word}}};
}

} // namespace

const unwind_rule& frame_pointer_rule(cpu_type cpu)
{
    static const unwind_rule rules[] = {make_frame_pointer_rule(cpu_type::x86_64),
                                        make_frame_pointer_rule(cpu_type::x86),
                                        make_frame_pointer_rule(cpu_type::arm64),
                                        {}};
    return rules[static_cast<size_t>(cpu)];
}

unwind_rule entry_rule(cpu_type cpu, i64 pushed)
{
    const cpu_traits t = traits_of(cpu);
    unwind_rule rule{.what = unwind_rule::kind::step,
                     .base = t.sp,
                     .return_column = t.return_column,
                     .guessed = true,
                     .offset = pushed};
    if (cpu == cpu_type::x86_64 || cpu == cpu_type::x86) {
        rule.offset += t.word_size;
        rule.saved.push_back({t.return_column, register_rule::kind::at_offset, -i64{t.word_size}});
    }
    return rule;
}

std::optional<cpu_type> kernel_cpu_of(std::string_view machine)
{
    if (machine == "x86_64")
        return cpu_type::x86_64;
    if (machine.starts_with('i') && machine.ends_with("86"))
        return cpu_type::x86;
    if (machine == "aarch64" || machine == "arm64" || machine == "armv8l")
        return cpu_type::arm64;
    return machine.starts_with("arm") ? std::optional(cpu_type::arm) : std::nullopt;
}

u64 register_mask_for(std::string_view machine)
{
    static constexpr u64 masks[] = {0xff01ff, 0x1ff, (u64{1} << 33) - 1, 0xffff};
    const auto cpu = kernel_cpu_of(machine);
    return cpu ? masks[static_cast<size_t>(*cpu)] : 0;
}

u64 link_register_mask_for(std::string_view machine)
{
    const auto cpu = kernel_cpu_of(machine);
    const bool has_link = cpu && (*cpu == cpu_type::arm || *cpu == cpu_type::arm64);
    return has_link ? u64{1} << traits_of(*cpu).return_column : 0;
}

std::optional<registers> decode_registers(std::string_view machine, u64 mask, bool is_32_bit,
                                          std::string_view words)
{
    std::array<u64, 64> raw{};
    byte_reader in(words, std::endian::native);
    for (u64 rest = mask; rest != 0 && !in.done(); rest &= rest - 1)
        raw[static_cast<size_t>(std::countr_zero(rest))] =
            in.get<u64>() & (is_32_bit ? UINT32_MAX : UINT64_MAX);
    registers result;
    size_t pc = 15, sp = 13;
    const auto kernel = kernel_cpu_of(machine);
    if (kernel == cpu_type::x86_64 || kernel == cpu_type::x86) {
        // perf's order is ax, bx, cx, dx, si, di, bp, sp, ip, with r8 to r15 from 16.
        static constexpr u8 wide[] = {0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23};
        static constexpr u8 narrow[] = {0, 2, 3, 1, 7, 6, 4, 5};
        result.cpu = is_32_bit ? cpu_type::x86 : cpu_type::x86_64;
        for (size_t reg = 0; reg < (is_32_bit ? std::size(narrow) : std::size(wide)); ++reg)
            result.value[reg] = raw[is_32_bit ? narrow[reg] : wide[reg]];
        pc = 8;
        sp = 7;
    } else if (kernel) {
        result.cpu = is_32_bit ? cpu_type::arm : cpu_type::arm64;
        std::copy_n(raw.begin(), 32, result.value.begin());
        pc = kernel == cpu_type::arm64 ? 32 : 15;
        sp = is_32_bit ? 13 : 31;
    } else {
        return std::nullopt;
    }
    result.pc = raw[pc];
    return (mask >> pc & mask >> sp & 1) != 0 ? std::optional(result) : std::nullopt;
}

} // namespace op

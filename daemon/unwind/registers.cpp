#include "daemon/unwind/registers.h"

#include "libutil++/arch/encoding.h"

namespace op {

std::optional<registers> decode_registers(const architecture& kernel, u64 mask, bool is_32_bit,
                                          std::string_view words)
{
    const architecture* program = is_32_bit ? kernel.programs_32_bit : kernel.programs_64_bit;
    if (!program)
        return std::nullopt;
    const std::span<const u8> perf_numbers = program->perf.by_dwarf_number;
    const u8 perf_sp = perf_numbers.empty() ? program->registers.sp : perf_numbers[program->registers.sp];
    const u8 perf_pc = kernel.perf.pc; // a 32-bit process has its pc where the kernel's own programs do
    if (!has_bit(mask, perf_sp) || !has_bit(mask, perf_pc))
        return std::nullopt;

    std::array<u64, 64> by_perf_number{};
    const u64 valid_bits = is_32_bit ? UINT32_MAX : UINT64_MAX;
    byte_reader in(words, std::endian::native);
    for (u64 unread = mask; unread != 0 && !in.done(); unread &= unread - 1) // lowest bit first
        by_perf_number[static_cast<size_t>(std::countr_zero(unread))] = in.get<u64>() & valid_bits;

    registers state{program, by_perf_number[perf_pc]};
    if (perf_numbers.empty())
        std::copy_n(by_perf_number.begin(), program->registers.count, state.value.begin());
    for (size_t reg = 0; reg < perf_numbers.size(); ++reg)
        state.value[reg] = by_perf_number[perf_numbers[reg]];
    return state;
}

} // namespace op

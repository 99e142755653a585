#pragma once

#include "libutil++/arch/architecture.h"

#include <array>

namespace op {

/// A column beyond all real registers. A signal frame's rule restores the interrupted pc into it, on
/// architectures where the link register has to be restored as well.
constexpr u8 pc_column = 32;
constexpr size_t column_count = pc_column + 1;

/// An authentication code fills all bits above the size of the address space, which the kernel chooses.
constexpr u64 return_address_mask_of(const architecture& cpu, u8 address_bits)
{
    const bool may_be_signed = cpu.return_address_mask != UINT64_MAX;
    return may_be_signed && address_bits != 0 ? UINT64_MAX >> (64 - address_bits) : cpu.return_address_mask;
}

/// The state of one frame.
struct registers {
    const architecture* cpu = &unknown_architecture; ///< the process's, which may not be the kernel's
    u64 pc = 0;
    std::array<u64, column_count> value{}; ///< by DWARF number
    u8 address_bits = 0; ///< how wide the process's code addresses are; 0 if that is not known

    /// The bits of a return address that are not a pointer authentication code.
    u64 return_address_mask() const { return return_address_mask_of(*cpu, address_bits); }
};

/// Reads a sample's user registers: `words` has one for each bit of perf's `mask`, and `is_32_bit` is the
/// sample's register ABI. Nothing if they lack the stack pointer or the pc, or the architecture is not known.
std::optional<registers> decode_registers(const architecture& kernel, u64 mask, bool is_32_bit,
                                          std::string_view words);

} // namespace op

#pragma once

#include "libutil++/base/address.h"

#include <array>
#include <optional>
#include <string_view>
#include <vector>

/// Registers have their DWARF numbers throughout.
namespace op {

enum class cpu_type : u8 { x86_64, x86, arm64, arm };

struct cpu_traits {
    u8 word_size;
    u8 sp, fp;
    u8 return_column; ///< the link register, or on x86 the column that stands for one
    u8 register_count;
};

constexpr cpu_traits traits_of(cpu_type cpu)
{
    switch (cpu) {
    case cpu_type::x86_64:
        return {8, 7, 6, 16, 17};
    case cpu_type::x86:
        return {4, 4, 5, 8, 9};
    case cpu_type::arm64:
        return {8, 31, 29, 30, 32};
    default:
        return {4, 13, 11, 14, 16};
    }
}

/// Holds the interrupted pc in a signal frame on ARM, where the link register is restored as well.
constexpr u8 pc_column = 32;

struct registers {
    cpu_type cpu = cpu_type::x86_64;
    u64 pc = 0;
    std::array<u64, 33> value{};
};

struct operation {
    u8 code;
    u64 first, second;

    bool operator==(const operation&) const = default;
};
using expression = std::vector<operation>;

/// How to find one of the caller's registers.
struct register_rule {
    enum class kind : u8 {
        at_offset,     ///< reg = *(cfa + offset)
        is_offset,     ///< reg = cfa + offset
        in_register,   ///< reg = registers[offset]
        at_expression, ///< reg = *programs[offset]
        is_expression, ///< reg = programs[offset]
    };
    u8 reg = 0;
    kind how = kind::at_offset;
    i64 offset = 0;

    bool operator==(const register_rule&) const = default;
};

/// How to get from a frame to its caller: cfa = registers[base] + offset, or an expression; sp = cfa;
/// pc = the new value of `return_column`. A register without a rule keeps its value.
struct unwind_rule {
    enum class kind : u8 { unknown, step, outermost, withheld };
    kind what = kind::unknown;
    u8 base = 0;
    u8 return_column = 0;
    bool signal_frame = false; ///< the caller was interrupted, and made no call
    bool guessed = false;      ///< from a frame pointer or from reading code: the result must follow a call
    bool by_frame_pointer = false;
    bool only_below_outermost = false; ///< a weak guess: the result must be the stack's outermost frame
    bool cfa_is_expression = false;    ///< cfa = programs[0]
    i64 offset = 0;
    std::vector<register_rule> saved;
    std::vector<expression> programs;

    bool operator==(const unwind_rule&) const = default;
};

/// The bytes around an address for which its rule holds.
struct row_extent {
    u64 before = 0, from_here = 1;
};

/// For x86 and AArch64: cfa = fp + 2 words; fp = *(cfa - 2 words); return = *(cfa - 1 word). Unknown on
/// 32-bit ARM.
const unwind_rule& frame_pointer_rule(cpu_type cpu);
/// For a function's first instruction. x86: cfa = sp + 1 word + `pushed`; return = *(cfa - 1 word). ARM: cfa
/// = sp; return = lr.
unwind_rule entry_rule(cpu_type cpu, i64 pushed = 0);

/// Of a kernel with this `uname -m`.
std::optional<cpu_type> kernel_cpu_of(std::string_view machine);
/// perf's register mask for a kernel of this `uname -m`; 0 where stacks cannot be unwound.
u64 register_mask_for(std::string_view machine);
/// perf's mask for the link register alone; 0 where there is none.
u64 link_register_mask_for(std::string_view machine);
/// From a sample's words; nothing if they lack the stack pointer or the pc.
std::optional<registers> decode_registers(std::string_view machine, u64 mask, bool is_32_bit,
                                          std::string_view words);

} // namespace op

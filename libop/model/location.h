#pragma once

#include "libutil++/base/address.h"

namespace op {

/// Why a stack ends. The values are stored in sessions.
enum class stack_end : u8 {
    whole = 0,
    copy_too_short = 1,
    no_unwind_data = 2,
    bad_frame = 3,
    too_deep = 4, ///< for the depth that was asked for
    overloaded = 5,
    no_user_stack = 6,
    kernel_walk_limit = 7,      ///< too deep for the kernel's own walk
    largest_copy_too_short = 8, ///< no larger copy can be asked for
    table_too_large = 9,        ///< an unwind table is past the collector's limits
    table_not_read = 10,        ///< the file with the unwind table could not be read in time
    unknown_registers = 11,     ///< the thread gave no sample, and /proc shows too little of it
    java_without_frame_pointers = 12,
    left_out = 13,        ///< a rare stack, whose callers were dropped to spare the flash
    script_too_deep = 16, ///< for the eBPF program that reads an interpreter's frames
    copy_had_shrunk = 17, ///< the collector had shortened its copies, since stacks had been shallow
};

/// An address in anonymous memory. A JIT compiler reuses addresses, so each function that takes the place of
/// another has the next generation.
struct jit_address {
    static constexpr unsigned address_bits = 48;
    static constexpr u64 highest_address = (u64{1} << address_bits) - 1;
    /// For samples whose function cannot be known. No saved symbol has this generation.
    static constexpr u16 nameless_generation = 0xffff;

    runtime_address address;
    u16 generation = 0;

    /// Saved JIT symbols are filed under address and generation together.
    constexpr link_address symbol_address() const
    {
        return link_address((address.value & highest_address) | u64{generation} << address_bits);
    }
    static constexpr jit_address of_symbol(link_address both)
    {
        return {runtime_address(both.value & highest_address), static_cast<u16>(both.value >> address_bits)};
    }
};

/// A line of a function that an interpreter runs. The function is a saved symbol, whose one line row gives
/// its file and its first line.
struct script_line {
    static constexpr u64 symbol_size = u64{1} << 32;

    u32 function = 0; ///< numbered within its image
    u32 line = 0;

    /// Lies within the function's symbol, which starts at line 0.
    constexpr link_address symbol_address() const { return link_address(function * symbol_size + line); }
};

/// What a frame holds besides its image. The image's kind tells what that is: a JIT address in an `anonymous`
/// image, a script's line in an `interpreted` one, the reason for the stack's end in the `truncated` one, and
/// an offset in any other.
class location {
public:
    constexpr location() = default;
    constexpr location(file_offset offset) : bits_(offset.value) {}
    constexpr location(jit_address address) : bits_(address.symbol_address().value) {}
    constexpr location(script_line place) : bits_(place.symbol_address().value) {}
    constexpr location(stack_end reason) : bits_(static_cast<u64>(reason)) {}

    constexpr file_offset as_offset() const { return file_offset(bits_); }
    constexpr jit_address as_jit_address() const { return jit_address::of_symbol(link_address(bits_)); }
    constexpr script_line as_script_line() const
    {
        return {static_cast<u32>(bits_ / script_line::symbol_size),
                static_cast<u32>(bits_ % script_line::symbol_size)};
    }
    constexpr stack_end as_stack_end() const { return static_cast<stack_end>(bits_); }

    /// The form in which any location is counted, sorted and stored.
    constexpr u64 bits() const { return bits_; }
    static constexpr location from_bits(u64 bits) { return file_offset(bits); }

    constexpr bool operator==(const location&) const = default;

private:
    u64 bits_ = 0;
};

} // namespace op

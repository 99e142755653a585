#pragma once

#include "daemon/unwind/registers.h"

#include <vector>

/// An unwind rule leads from one frame to its caller. Rules use DWARF's terms, wherever they come from:
/// registers have their DWARF numbers ("columns"), and the CFA (canonical frame address) is the value that sp
/// had in the caller, just before the call.
namespace op {

/// One operation of a DWARF expression.
struct operation {
    u8 code;           ///< DW_OP_*
    u64 first, second; ///< its operands

    bool operator==(const operation&) const = default;
};
using expression = std::vector<operation>;

/// How to find the value that one register has in the caller.
struct register_rule {
    enum class kind : u8 {
        at_offset,     ///< reg = *(CFA + offset)
        is_offset,     ///< reg = CFA + offset
        in_register,   ///< reg = registers[offset]
        at_expression, ///< reg = *programs[offset]
        is_expression, ///< reg = programs[offset]
    };
    u8 reg = 0;
    kind how = kind::at_offset;
    i64 offset = 0;

    bool operator==(const register_rule&) const = default;
};

/// reg = *(CFA + offset)
constexpr register_rule saved_at(u8 reg, i64 offset)
{
    return {reg, register_rule::kind::at_offset, offset};
}

/// CFA = registers[base] + offset; sp = CFA; each register in `saved` by its rule; pc = the new value of
/// `return_column`. All other registers keep their values.
struct unwind_rule {
    enum class kind : u8 {
        unknown,             ///< nothing describes this code
        step,                ///< the other fields lead to the caller
        outermost,           ///< there is no caller: a program or a thread starts here
        withheld,            ///< the collector is too busy to work the rule out
        not_ready,           ///< the file could not be read now
        refused,             ///< working the rule out would take too much memory or time
        switched_stack,      ///< the function has moved to another stack, so only fp can lead to its callers
        java_without_record, ///< a JVM has compiled it with neither a table nor a frame record
    };
    kind what = kind::unknown;
    u8 base = 0;
    u8 return_column = 0;
    /// After the system call in clone(): the register that is 0 in the new thread, which has no caller.
    std::optional<u8> zero_in_new_thread = std::nullopt;
    // The flags are bits, so that a rule fits one cache line.
    /// The caller was interrupted, and made no call.
    bool signal_frame : 1 = false;
    /// It is not from CFI, so the return address is checked to follow a call.
    bool guessed : 1 = false;
    /// It goes through the frame record that fp points at.
    bool by_frame_pointer : 1 = false;
    /// It was read from the function's instructions.
    bool from_code : 1 = false;
    /// A weak guess, believed only if the caller is the outermost frame.
    bool only_below_outermost : 1 = false;
    /// CFA = programs[0]
    bool cfa_is_expression : 1 = false;
    /// A runtime has put this frame's address on the stack, so the byte before it is other code.
    bool follows_no_call : 1 = false;
    /// The code shows that fp points at this frame's own record.
    bool has_frame_record : 1 = false;
    /// The code starts a program, a thread or a stack, so the stack is whole if no caller can be found.
    bool may_be_outermost : 1 = false;
    i64 offset = 0;
    std::vector<register_rule> saved;
    std::vector<expression> programs;

    bool starts_thread(const registers& state) const
    {
        return zero_in_new_thread && state.value[*zero_in_new_thread] == 0;
    }
    bool operator==(const unwind_rule&) const = default;
};

inline const unwind_rule withheld_rule{unwind_rule::kind::withheld};
inline const unwind_rule not_ready_rule{unwind_rule::kind::not_ready};

/// The bytes around an address for which its rule holds: its row in the table of CFI.
struct row_extent {
    u64 before = 0;
    u64 from_here = 1;

    u64 size() const { return before + from_here; }
};

/// For a function that has taken `pushed` bytes of stack since it was called, and has saved no register.
///     With a link register: CFA = sp + pushed; pc = lr.
///     Without:              CFA = sp + pushed + 1 word; pc = *(CFA - 1 word).
unwind_rule entry_rule(const architecture& cpu, i64 pushed = 0);

/// For a function whose fp points at a frame record, which is the caller's fp and then the return address.
///     CFA = fp + 2 words; fp = *(CFA - 2 words); pc = *(CFA - 1 word).
unwind_rule frame_record_rule(const architecture& cpu);

/// For the code that returns from a signal handler, where the kernel has saved the interrupted registers in
/// the order of their numbers, with the pc as the last of `count`.
///     CFA = sp; register n = *(CFA + first + n words).
unwind_rule signal_context_rule(const architecture& cpu, i64 first, u8 count);

} // namespace op

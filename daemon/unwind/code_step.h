#pragma once

#include "daemon/unwind/rule.h"

#include <string_view>

/// Instructions, reduced to what it takes to find a function's caller from its code. Registers have their
/// DWARF numbers.
namespace op {

/// One thing that an instruction does to a register or to memory.
struct register_move {
    enum class kind : u8 {
        copy,     ///< reg = base + offset
        constant, ///< reg = offset
        add,      ///< reg += base * offset, where the offset is 1 or -1
        load,     ///< reg = *(base + offset)
        store,    ///< *(base + offset) = reg
        clobber,  ///< reg gets a value that is not followed
    };
    /// Stands for a register that is not followed, or for an operand that is no register.
    static constexpr u8 untracked = pc_column;

    kind what = kind::clobber;
    u8 reg = untracked;
    u8 base = untracked;
    i64 offset = 0;
};

/// One instruction. Its moves have all that it does to sp, but only the usual ways to change other registers.
struct code_step {
    enum class flow : u8 {
        next,
        padding,          ///< a no-op
        jump,             ///< to this instruction's address + distance
        conditional_jump, ///< the same
        indirect_jump,    ///< a switch, or a tail call
        call,             ///< of this instruction's address + distance
        indirect_call,
        system_call,
        leave, ///< a return; its moves lack the popping of the return address
        trap,
    };
    flow then = flow::next;
    u8 size = 4; ///< in bytes; never 0
    i64 distance = 0;

    void add(register_move move) { moves_.at(move_count_++) = move; }
    std::span<const register_move> moves() const { return {moves_.data(), move_count_}; }

    bool is_call() const { return then == flow::call || then == flow::indirect_call; }
    bool falls_through() const
    {
        return then != flow::jump && then != flow::indirect_jump && then != flow::leave && then != flow::trap;
    }

private:
    std::array<register_move, 3> moves_;
    size_t move_count_ = 0;
};

/// What reading code needs to know of an instruction set and its ABI.
struct code_dialect {
    /// Decodes the instruction that `code` starts with. Nothing if it is cut short or not understood.
    std::optional<code_step> (*decode)(std::string_view code);
    u8 alignment;           ///< of instructions
    u8 longest_instruction; ///< in bytes
    u64 preserved;          ///< a bit for each register, but sp, that a callee leaves as it found it
    u8 result;              ///< the register with the result of a function or a system call
    u8 first_argument;
    u8 system_call_number; ///< a register
    i64 exit_call;         ///< the number of the system call that ends a thread
};

std::optional<code_step> decode_x86_64_step(std::string_view code);
std::optional<code_step> decode_x86_step(std::string_view code);
std::optional<code_step> decode_arm64_step(std::string_view code);

} // namespace op

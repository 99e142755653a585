#pragma once

#include "daemon/unwind/rule.h"

#include <cstring>

namespace op {

/// A sample's copy of the stack.
struct stack_memory {
    u64 start; ///< the address of its first byte
    std::string_view bytes;
    u8 word_size;

    bool has_word_at(u64 address) const
    {
        return bytes.size() >= word_size && address - start <= bytes.size() - word_size;
    }

    /// Requires has_word_at().
    u64 unchecked_word_at(u64 address) const
    {
        return word_size == sizeof(u32) ? read<u32>(address) : read<u64>(address);
    }

    std::optional<u64> word_at(u64 address) const
    {
        return has_word_at(address) ? std::optional(unchecked_word_at(address)) : std::nullopt;
    }

private:
    template <typename Word>
    u64 read(u64 address) const
    {
        Word word = 0;
        std::memcpy(&word, bytes.data() + (address - start), sizeof word);
        return word;
    }
};

/// Empty if it is damaged or long, or has an operation that CFI does not use in practice.
expression decode_expression(std::string_view bytes);

/// A bit for each register that it reads.
u64 registers_read_by(const expression& program);

/// Runs a DWARF expression. Gives nothing if it has an operation that CFI does not use in practice, or reads
/// memory outside the copy.
std::optional<u64> evaluate(const expression& program, const registers& state, u64 cfa,
                            const stack_memory& memory);

} // namespace op

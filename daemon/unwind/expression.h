#pragma once

#include "daemon/unwind/rule.h"

#include <cstring>

namespace op {

/// A copy of the stack.
struct stack_memory {
    u64 start;
    std::string_view bytes;
    u8 word_size;

    std::optional<u64> word_at(u64 address) const
    {
        if (bytes.size() < word_size || address - start > bytes.size() - word_size)
            return std::nullopt;
        const char* at = bytes.data() + (address - start);
        u32 narrow = 0;
        u64 wide = 0;
        if (word_size == 4)
            std::memcpy(&narrow, at, sizeof narrow);
        else
            std::memcpy(&wide, at, sizeof wide);
        return wide | narrow;
    }
};

/// Runs the DWARF operations that call frames use. Nothing for any other, or for memory outside the copy.
std::optional<u64> evaluate(const expression& program, const registers& state, u64 cfa,
                            const stack_memory& memory);

} // namespace op

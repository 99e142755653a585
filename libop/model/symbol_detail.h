#pragma once

#include "libutil++/symbols/symbol.h"

#include <map>

/// An interval has limited room for a JIT's lines and code, so a function may have them in one interval and
/// lack them in another. The fullest version then serves the samples of all.
namespace op {

/// Higher is fuller. Lines count for more than code.
inline int detail_of(const saved_symbol& saved)
{
    return (saved.lines.empty() ? 0 : 2) + (saved.code.empty() ? 0 : 1);
}

/// Adds the symbol, unless one is at its start already that is as full, or is another function.
template <typename Symbol>
void keep_fullest(std::map<u64, saved_symbol>& symbols, u64 start, Symbol&& saved)
{
    const auto known = symbols.find(start);
    const bool is_better = known == symbols.end() || (detail_of(saved) > detail_of(known->second) &&
                                                      saved.function == known->second.function);
    if (is_better)
        symbols[start] = std::forward<Symbol>(saved);
}

} // namespace op

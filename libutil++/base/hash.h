#pragma once

#include "libutil++/base/address.h"

#include <string_view>

namespace op {

/// XXH3, 64 bits: the same on every host, so it may be stored.
u64 hash_bytes(std::string_view bytes, u64 seed = 0);

/// Spreads two numbers over a hash table's index bits.
constexpr size_t hash_pair(u64 a, u64 b)
{
    u64 mixed = (a ^ (b * 0xc2b2ae3d27d4eb4fULL)) * 0x9e3779b97f4a7c15ULL;
    mixed = (mixed ^ (mixed >> 32)) * 0x9e3779b97f4a7c15ULL;
    return static_cast<size_t>(mixed >> 32);
}

struct number_hash {
    size_t operator()(u64 number) const { return hash_pair(number, 0); }
};

} // namespace op

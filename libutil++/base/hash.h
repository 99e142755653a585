#pragma once

#include "libutil++/base/address.h"

#include <string_view>

namespace op {

/// XXH3, 64 bits: the same on every host, so it may be stored.
u64 hash_bytes(std::string_view bytes, u64 seed = 0);

/// A fast 32-bit hash of two numbers, for hash tables in memory. Its low bits are as good as its high ones.
constexpr size_t hash_pair(u64 left, u64 right)
{
    constexpr u64 large_prime = 0xc2b2ae3d27d4eb4f;
    constexpr u64 golden_ratio = 0x9e3779b97f4a7c15; // as in Fibonacci hashing
    // A product's high half depends on all of its factor's bits, so each step moves that half down.
    u64 mixed = (left ^ (right * large_prime)) * golden_ratio;
    mixed = (mixed ^ (mixed >> 32)) * golden_ratio;
    return static_cast<size_t>(mixed >> 32);
}

/// For tables that index by the low bits, in which aligned addresses would collide under std::hash.
struct number_hash {
    size_t operator()(u64 number) const { return hash_pair(number, 0); }
};

} // namespace op

#pragma once

#include <compare>
#include <cstdint>

namespace op {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

/// An address or offset. `Kind` is only a tag, so that the compiler refuses to mix two kinds.
template <typename Kind>
struct position {
    u64 value = 0;

    constexpr position() = default;
    constexpr explicit position(u64 number) : value(number) {}
    constexpr bool operator==(const position&) const = default;
    constexpr std::strong_ordering operator<=>(const position& other) const { return value <=> other.value; }
    constexpr position operator+(u64 distance) const { return position(value + distance); }
    constexpr u64 operator-(position other) const { return value - other.value; }
};

/// A virtual address in a running process or kernel.
using runtime_address = position<struct runtime_kind>;
/// An offset in an image's file: the only kind that a session stores.
using file_offset = position<struct file_kind>;
/// The address that the linker assigned, before any relocation: the kind that symbols and DWARF use.
using link_address = position<struct link_kind>;

} // namespace op

#pragma once

#include "libutil++/base/address.h"

/// What the AArch64 files of several folders share.
namespace op::arm64 {

/// DWARF and perf number the registers alike.
constexpr u8 fp = 29, lr = 30, sp = 31, pc = 32;

constexpr u64 instruction_size = 4;
/// adrp gives the address of a page of this size, whatever the size of the kernel's pages.
constexpr u64 adrp_page_size = 4096;
/// Where a signed pointer has its authentication code. They are 0 in a user address, and 1 in the kernel's.
constexpr u64 authentication_bits = u64{0xffff} << 48;

} // namespace op::arm64

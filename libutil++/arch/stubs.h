#pragma once

#include "libutil++/base/address.h"

#include <optional>
#include <string_view>
#include <vector>

/// What an architecture's decoders of call stubs take and give.
namespace op {

/// A section of PLT stubs in an ELF file. Its addresses are link-time addresses.
struct plt_section {
    std::string_view code;
    u64 address = 0;
    u64 entry_size = 0;             ///< sh_entsize, which linkers often leave 0
    std::optional<u64> got_address; ///< of .got.plt, or else of .got
    bool is_64_bit = true;          ///< the file's ELF class
};

struct plt_stub {
    u64 start = 0, size = 0;
    std::optional<u64> got_slot; ///< the address of the pointer that it jumps through
    /// For a stub that only starts lazy binding: the index of its relocation in .rel(a).plt.
    std::optional<u64> relocation_index;
};

/// The stubs that the kernel's loader writes into a module, for calls that a branch cannot reach.
struct module_stub_format {
    u64 size = 0;
    /// Where the `size` bytes at `stub` jump to; nothing if they are no such stub. Null if the stubs are not
    /// understood.
    std::optional<runtime_address> (*target_of)(std::string_view code, runtime_address stub) = nullptr;
};

} // namespace op

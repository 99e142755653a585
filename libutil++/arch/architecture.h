#pragma once

#include "libutil++/arch/stubs.h"

#include <optional>
#include <span>

namespace op {

/// The registers that unwinding needs, by their DWARF numbers.
struct dwarf_registers {
    u8 sp = 0;
    u8 fp = 0;
    u8 return_column = 0; ///< the link register, or a column that stands for the return address
    u8 count = 0;         ///< of the columns that are unwound, from 0 up
    /// Whether a call leaves its return address in a register. Otherwise it pushes it.
    bool has_link_register = false;
};

/// How a sample carries registers. The numbers are those of the kernel's asm/perf_regs.h, and a mask has a
/// bit for each.
struct perf_registers {
    u64 unwind_mask = 0;        ///< what to sample with a stack copy; 0 if stacks cannot be unwound
    u64 link_register_mask = 0; ///< 0 if there is no link register
    u8 pc = 0;
    std::span<const u8> by_dwarf_number; ///< empty if perf numbers the registers as DWARF does
    std::span<const u8> arguments;       ///< those that hold a function's first integer arguments, in order
    u64 added_to_call_chains = 0;        ///< the user registers that `perf record -g` samples by itself
    /// Whether a recording with this mask of user registers is taken to come from this architecture.
    bool (*is_typical_mask)(u64 mask) = nullptr;
};

/// What libbfd and libopcodes need to be told.
struct disassembly_choices {
    const char* name_for_32_bit = nullptr; ///< for bfd_scan_arch(), by the ELF class; null if there is none
    const char* name_for_64_bit = nullptr;
    const char* file_format = "elf"; ///< as objdump prints it
    /// The options (objdump -M) that select the instruction set, where there are two.
    std::string_view thumb_option, main_set_option;
    /// Whether the relocation at this address supplies the instruction's branch target, in code that is not
    /// linked yet. `target` is where the branch leads without it.
    bool (*supplies_branch_target)(link_address relocation, link_address instruction, link_address target) =
        [](link_address relocation, link_address instruction, link_address) {
            return relocation == instruction;
        };
};

/// A page of helper routines that the kernel maps into every process, without a record of the mapping.
struct vector_page_layout {
    struct helper {
        u64 offset, size;
        const char* name;
    };
    runtime_address start;
    std::span<const helper> helpers;
};

/// All that differs between CPU architectures, as far as it needs no higher layer. Code asks for a property,
/// never for which architecture it has. The descriptions are constants, and are listed in table.h.
struct architecture {
    const char* title = "unknown"; ///< for messages
    u16 elf_machine = 0;           ///< e_machine

    const char* uname = nullptr;        ///< the usual `uname -m`; null if we only disassemble its files
    const char* other_unames = nullptr; ///< a glob
    /// What its kernel tells a process that has the 32-bit personality, if that shows the kernel is 64-bit.
    const char* compat_uname = nullptr;
    /// What a process is, by its sample's register ABI, on a machine of this name; null if there is no such.
    const architecture* programs_32_bit = nullptr;
    const architecture* programs_64_bit = nullptr;

    u8 word_size = 8;
    dwarf_registers registers;
    perf_registers perf;

    /// Whether bit 0 of a function's or a return address selects Thumb code, and is no part of the address.
    bool has_thumb_bit = false;
    /// The bits of a user return address that are not a pointer authentication code.
    u64 return_address_mask = UINT64_MAX;
    /// Whether a frame record (the saved fp and return address) lies at the top of its frame, so that fp also
    /// gives the caller's sp.
    bool frame_record_gives_sp = true;

    /// Whether the user part of the kernel's own call chain can be believed.
    bool kernel_walks_user_stacks_soundly = true;
    /// Whether the kernel can walk its own stack without knowing which function a frame belongs to.
    bool kernel_walks_by_frame_records = true;
    /// Whether the kernel's entry code sets return addresses to labels, which follow no call.
    bool kernel_returns_to_entry_labels = false;
    bool can_be_probed_by_64_bit_kernel = true;
    /// The offset of a function's first argument in the kernel's struct pt_regs, which a kprobe gives to
    /// eBPF.
    std::optional<u8> first_argument_in_pt_regs;
    const vector_page_layout* vector_page = nullptr;

    /// Null if the stubs are not understood, and so stay without names.
    std::vector<plt_stub> (*decode_plt)(const plt_section& section) = nullptr;
    module_stub_format module_stubs;
    disassembly_choices disassembly;

    bool has_vector_page() const { return vector_page != nullptr; }
    /// The vector page that processes may have under this kernel; null if there is none.
    const vector_page_layout* vector_page_of_programs() const
    {
        return programs_32_bit ? programs_32_bit->vector_page : nullptr;
    }
    /// Gives the address of the instruction that a code pointer leads to.
    u64 without_thumb_bit(u64 pointer) const { return pointer & ~u64{has_thumb_bit}; }
};

/// What the look-ups below give for an architecture that is not in the table.
inline constexpr architecture unknown_architecture;

const architecture& architecture_of_elf_machine(u16 elf_machine);
/// Of the kernel that reported this `uname -m`.
const architecture& kernel_architecture(std::string_view uname);
/// Of the programs that usually run where `uname -m` is this. It differs from the kernel's where 32-bit
/// programs run on a 64-bit kernel, as with "armv8l".
const architecture& program_architecture(std::string_view uname);
/// The one architecture whose processes have a vector page.
const architecture& vector_page_architecture();

/// A guess for a recording that does not name its machine, from the user registers that it samples.
const architecture& guess_architecture(u64 register_mask);
/// Whether `perf record -g` samples just these user registers by itself, on some architecture.
bool is_added_to_call_chains(u64 register_mask);

} // namespace op

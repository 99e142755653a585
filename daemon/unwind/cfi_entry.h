#pragma once

#include "daemon/unwind/code_reader.h"

/// The entries of a section of call-frame information (DWARF 5, section 6.4.1). An FDE describes one
/// function, and a CIE holds what several FDEs share.
namespace op {

/// A longer FDE is refused, since each look-up runs its instructions from the start.
constexpr u64 longest_fde = 256 << 10;

/// .eh_frame differs from .debug_frame in how an entry is marked as a CIE, and in how an FDE points at one.
enum class cfi_format : u8 { eh_frame, debug_frame };

/// Where entries are read. A position in .eh_frame is its link-time address, and one in .debug_frame its
/// offset in the section.
struct cfi_source {
    const code_reader& read;
    cfi_format format;
    u8 address_size;
};

/// The fields that all entries start with.
struct cfi_header {
    u64 body = 0;           ///< the position after them
    u64 end = 0;            ///< the position of the next entry
    std::optional<u64> cie; ///< the position of an FDE's CIE; nothing for a CIE, or for padding
};

/// How an FDE's addresses are written.
struct address_encoding {
    u8 how = 0; ///< DW_EH_PE_*
    u8 address_size = 0;

    /// `position` is that of the reader's next byte. Throws if the encoding is not one that linkers use.
    u64 take(byte_reader& in, u64 position) const;
};

/// An FDE, together with what its CIE says.
struct frame_description {
    link_address start;
    u64 size = 0;
    u64 code_alignment = 0; ///< the unit of distances in the code
    u64 data_alignment = 0; ///< the unit of offsets in the stack, in two's complement
    u64 return_column = 0;
    bool signal_frame = false;
    address_encoding addresses;

    bool is_too_long = false; ///< `instructions` then lacks the FDE's
    std::string instructions; ///< the CIE's, and then the FDE's
    size_t initial_size = 0;  ///< of the CIE's
    u64 end_position = 0;     ///< where the FDE's instructions end in their source

    bool covers(link_address address) const { return address - start < size; }
};

/// Nothing at the end of the source, or if the header is damaged.
std::optional<cfi_header> read_cfi_header(const cfi_source& source, u64 position);
/// Nothing unless the entry is an FDE, and it and its CIE are whole and understood.
std::optional<frame_description> read_fde(const cfi_source& source, const cfi_header& header);

/// These give signed numbers in two's complement, so that sums cannot overflow: LEB128, and a fixed size.
u64 take_signed_varint(byte_reader& in);
template <typename Signed>
u64 take_sign_extended(byte_reader& in)
{
    return static_cast<u64>(i64{in.get<Signed>()});
}

} // namespace op

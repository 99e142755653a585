#pragma once

#include "daemon/unwind/cfi_entry.h"
#include "daemon/unwind/memory_loan.h"

#include <vector>

/// The two ways to find the FDE that may cover an address: the last one that starts at or before it.
namespace op {

/// The sorted table of FDEs that linkers write into .eh_frame_hdr. With it, a look-up reads only a little of
/// the image, however large its .eh_frame is.
class linked_fde_index {
public:
    /// The bytes that decode() needs.
    static constexpr size_t header_size = 12;
    /// From the start of .eh_frame_hdr. Nothing if it has no table, or one in a form that no linker writes.
    static std::optional<linked_fde_index> decode(link_address start, std::string_view header);

    std::optional<frame_description> find(link_address address, const code_reader& image,
                                          u8 address_size) const;

private:
    link_address start_;
    u32 count_ = 0;
};

/// A section that comes without such a table: a .debug_frame, or the .eh_frame of some static programs. It is
/// held in memory, with an index of our own.
class indexed_cfi_section {
public:
    /// `start` is the position of its first byte. It has no entries until build_index().
    indexed_cfi_section(std::string bytes, u64 start, cfi_format format, u8 address_size, memory_loan loan);

    /// The memory that it takes with its index, in bytes.
    u64 size_with_index() const;
    memory_loan& loan() { return loan_; }
    /// Reads all entries, so it belongs in a file call.
    void build_index();

    std::optional<frame_description> find(link_address address) const;

private:
    struct indexed_fde {
        link_address start;
        u64 position;
    };
    code_reader reader() const;
    /// Stops when `visit` returns false.
    void for_each_fde(const std::function<bool(u64 position, const cfi_header&)>& visit) const;
    size_t count_fdes() const;

    memory_loan loan_;
    std::string bytes_;
    u64 start_;
    cfi_format format_;
    u8 address_size_;
    std::vector<indexed_fde> index_; ///< sorted by start
};

} // namespace op

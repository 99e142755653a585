#include "libutil++/elf/eh_frame_hdr.h"

#include "libutil++/elf/cfi_codes.h"
#include "libutil++/elf/elf_bytes.h"

namespace op {

using namespace cfi_codes;

namespace {

/// .eh_frame_hdr starts with a version, the encodings of the three fields that follow, a pointer to
/// .eh_frame, and the number of FDEs. Then comes a sorted table with the address of each function and of its
/// FDE.
constexpr size_t eh_frame_hdr_header_size = 12;
constexpr size_t eh_frame_hdr_entry_size = 2 * sizeof(i32);

/// Whether the table holds 32-bit offsets from the section's start, as all linkers write it.
bool is_usual_eh_frame_hdr(std::string_view bytes)
{
    if (bytes.size() < eh_frame_hdr_header_size)
        return false;
    byte_reader in(bytes);
    in.skip(2); // the version, and the pointer's encoding
    const u8 count_encoding = in.get<u8>();
    const u8 table_encoding = in.get<u8>();
    return count_encoding == DW_EH_PE_udata4 && table_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4);
}

} // namespace

bool function_starts_between(const elf_file& elf, link_address after, link_address last)
{
    const elf_section* section = elf.section(".eh_frame_hdr");
    if (!section || !is_usual_eh_frame_hdr(elf.contents(*section)))
        return false;
    const std::string_view table = elf.contents(*section).substr(eh_frame_hdr_header_size);
    const size_t count = table.size() / eh_frame_hdr_entry_size;
    const auto function_start = [&](size_t index) {
        const i64 offset = elf_byte_reader(elf, table).skip(index * eh_frame_hdr_entry_size).get<i32>();
        return link_address(section->header.sh_addr + static_cast<u64>(offset));
    };

    // Bisects for the first function that starts above `after`.
    size_t low = 0;
    size_t high = count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (function_start(middle) <= after)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && function_start(low) <= last;
}

} // namespace op

#include "daemon/jit/jit_cfi.h"

#include "daemon/jit/jit_formats.h"
#include "daemon/unwind/dwarf_rules.h"

namespace op {
namespace {

/// The FDE for the address. The record does not say where its .eh_frame would lie in memory, which relative
/// addresses count from. Writers assume what perf inject does: right after the code, aligned to 8 bytes.
std::optional<frame_description> find_jit_fde(std::string_view eh_frame, const described_code& code,
                                              u64 address, u8 address_size)
{
    constexpr u64 alignment = 8;
    constexpr size_t most_entries = 1024;
    const u64 base = code.start + (code.size + alignment - 1) / alignment * alignment;
    const code_reader read = [&](link_address at, size_t size) {
        const u64 offset = std::min<u64>(at.value - base, eh_frame.size());
        return std::string(eh_frame.substr(static_cast<size_t>(offset), size));
    };
    const cfi_source source{read, cfi_format::eh_frame, address_size};

    std::vector<frame_description> all;
    std::optional<cfi_header> entry = read_cfi_header(source, base);
    for (size_t count = 0; entry && count < most_entries; ++count) {
        if (std::optional<frame_description> fde = read_fde(source, *entry))
            all.push_back(std::move(*fde));
        entry = read_cfi_header(source, entry->end);
    }
    // A lone FDE of the function's size is for that function, wherever its writer thought the two would lie.
    if (all.size() == 1 && all[0].size == code.size)
        all[0].start = link_address(code.start);
    for (frame_description& fde : all) {
        const u64 offset = fde.start.value - code.start;
        const bool starts_in_code = offset < code.size;
        if (starts_in_code && fde.covers(link_address(address)))
            return std::move(fde);
    }
    return std::nullopt;
}

} // namespace

std::optional<unwind_rule> rule_from_jitdump(std::string_view record, const described_code& code, u64 address,
                                             const architecture& cpu, row_extent& row)
{
    constexpr size_t three_sizes = 24;
    if (record.size() < jitdump_record::least_size + three_sizes)
        return std::nullopt;
    byte_reader in(record.substr(jitdump_record::least_size), std::endian::native);
    const u64 data_size = in.get<u64>();
    const u64 header_size = in.get<u64>();
    in.skip(8); // how much of it is mapped
    if (data_size > in.left() || header_size >= data_size)
        return std::nullopt;
    const std::string_view data = in.take(data_size);
    const auto eh_frame_size = static_cast<size_t>(data_size - header_size);

    // The specification has .eh_frame_hdr first. perf, V8 and CPython have it last. A CIE has the id 0.
    constexpr std::string_view id_of_a_cie("\0\0\0\0", sizeof(u32));
    const bool starts_with_cie =
        data.size() >= sizeof(u64) && data.substr(sizeof(u32)).starts_with(id_of_a_cie);
    const std::string_view eh_frame =
        data.substr(starts_with_cie ? 0 : data.size() - eh_frame_size, eh_frame_size);
    const std::optional<frame_description> fde = find_jit_fde(eh_frame, code, address, cpu.word_size);
    return fde ? rule_from_fde(*fde, link_address(address), cpu, row) : std::nullopt;
}

} // namespace op

#include "libutil++/debug/line_program.h"

#include <dwarf.h>

namespace op {
namespace {

/// Modulo 2^32, which is all that a line number needs.
u32 signed_varint(byte_reader& in)
{
    const size_t before = in.left();
    const u64 value = in.varint();
    const size_t bits = 7 * (before - in.left());
    return static_cast<u32>(bits < 64 && (value >> (bits - 1) & 1) != 0 ? value | ~u64{0} << bits : value);
}

std::string_view take_header_field(byte_reader& in, u64 form, bool is_wide)
{
    switch (form) {
    case DW_FORM_string:
        return in.c_string();
    case DW_FORM_strp:
    case DW_FORM_line_strp:
        return in.take(is_wide ? 8 : 4);
    case DW_FORM_udata:
        in.varint();
        return {};
    case DW_FORM_block:
        return in.take(in.varint());
    case DW_FORM_data1:
        return in.take(1);
    case DW_FORM_data2:
        return in.take(2);
    case DW_FORM_data4:
        return in.take(4);
    case DW_FORM_data8:
        return in.take(8);
    case DW_FORM_data16:
        return in.take(16);
    default:
        fail("a line program's header has the unknown form {}", form);
    }
}

/// Reads a version 5 table of folders or files, and gives each entry's MD5.
std::vector<std::string> take_entry_table(byte_reader& in, bool is_wide)
{
    std::vector<std::pair<u64, u64>> columns(in.get<u8>());
    for (auto& [content, form] : columns) {
        content = in.varint();
        form = in.varint();
    }
    std::vector<std::string> checksums(in.count());
    for (std::string& checksum : checksums) {
        for (const auto& [content, form] : columns) {
            const std::string_view field = take_header_field(in, form, is_wide);
            // GNU as writes zeros for the files that it was given no checksum for.
            if (content == DW_LNCT_MD5 && field.find_first_not_of('\0') != std::string_view::npos)
                checksum = field;
        }
    }
    return checksums;
}

std::vector<std::string> read_file_checksums(byte_reader tables, bool is_wide)
{
    try {
        take_entry_table(tables, is_wide); // the folders
        return take_entry_table(tables, is_wide);
    } catch (const error&) { // the rows do not depend on them
        return {};
    }
}

} // namespace

void line_program::run(byte_reader in, bool zero_is_real, std::vector<std::vector<row>>& sequences)
{
    const u32 short_length = in.get<u32>();
    const bool is_wide = short_length == UINT32_MAX;
    in = in.part(is_wide ? in.get<u64>() : short_length);
    const u16 version = in.get<u16>();
    in.skip(version >= 5 ? 2 : 0);
    byte_reader header = in.part(is_wide ? in.get<u64>() : in.get<u32>());
    const u64 step = header.get<u8>();
    const auto line_base = header.skip(version >= 4 ? 2 : 1).get<std::int8_t>();
    const u8 line_range = std::max<u8>(header.get<u8>(), 1), opcode_base = std::max<u8>(header.get<u8>(), 1);
    const std::string_view operand_counts = header.take(opcode_base - 1U);
    if (version >= 5)
        checksums_ = read_file_checksums(header, is_wide);

    row state{0, 1, 1, false};
    std::vector<row> sequence;
    while (!in.done()) {
        const u8 opcode = in.get<u8>();
        if (opcode >= opcode_base) {
            state.address += step * ((opcode - opcode_base) / line_range);
            state.line += static_cast<u32>(line_base + (opcode - opcode_base) % line_range);
            sequence.push_back(state);
            continue;
        }
        switch (opcode) {
        case 0: {
            byte_reader operation = in.part(in.varint());
            const u8 extended = operation.done() ? 0 : operation.get<u8>();
            if (extended == DW_LNE_set_address)
                state.address = operation.left() == 8 ? operation.get<u64>() : operation.get<u32>();
            if (extended != DW_LNE_end_sequence)
                break;
            sequence.push_back({state.address, 0, 0, true});
            if ((sequence[0].address > 1 || zero_is_real) && sequence[0].address < state.address)
                sequences.push_back(sequence);
            sequence.clear();
            state = {0, 1, 1, false};
            break;
        }
        case DW_LNS_copy:
            sequence.push_back(state);
            break;
        case DW_LNS_advance_pc:
            state.address += step * in.varint();
            break;
        case DW_LNS_advance_line:
            state.line += signed_varint(in);
            break;
        case DW_LNS_set_file:
            state.file = static_cast<u32>(in.varint());
            break;
        case DW_LNS_const_add_pc:
            state.address += step * ((255 - opcode_base) / line_range);
            break;
        case DW_LNS_fixed_advance_pc:
            state.address += in.get<u16>();
            break;
        default:
            for (u8 count = static_cast<u8>(operand_counts[opcode - 1U]); count != 0; --count)
                in.varint();
        }
    }
}

line_program::line_program(byte_reader bytes, bool zero_is_real)
{
    std::vector<std::vector<row>> sequences;
    try {
        run(bytes, zero_is_real, sequences);
    } catch (const error&) { // the sequences that were complete still hold
    }
    std::stable_sort(sequences.begin(), sequences.end(),
                     [](auto& a, auto& b) { return a[0].address < b[0].address; });
    for (const std::vector<row>& sequence : sequences)
        if (rows_.empty() ||
            rows_.back().address <= sequence[0].address) // of functions folded into one, the first
            rows_.insert(rows_.end(), sequence.begin(), sequence.end());
}

std::optional<line_program::row> line_program::find(u64 address) const
{
    const auto after =
        std::partition_point(rows_.begin(), rows_.end(), [&](const row& r) { return r.address <= address; });
    return after == rows_.begin() || (after - 1)->ends_sequence ? std::nullopt : std::optional(*(after - 1));
}

std::optional<line_program::row> line_program::first_with_line(u64 start, u64 end) const
{
    auto at =
        std::partition_point(rows_.begin(), rows_.end(), [&](const row& r) { return r.address < start; });
    for (; at != rows_.end() && at->address < end; ++at)
        if (at->line != 0)
            return *at;
    return std::nullopt;
}

std::string line_program::md5_of_file(u64 number) const
{
    return number < checksums_.size() ? checksums_[static_cast<size_t>(number)] : "";
}

} // namespace op

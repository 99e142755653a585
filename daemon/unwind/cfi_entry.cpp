#include "daemon/unwind/cfi_entry.h"

#include "libutil++/elf/cfi_codes.h"

namespace op {

using namespace cfi_codes;

namespace {

constexpr u64 longest_cie = 1024;
/// The low half of a DW_EH_PE_* byte says how a number is written, and the high half what it counts from.
constexpr u8 number_format_mask = 0x0f;

u64 take_encoded_number(byte_reader& in, u8 encoding, u8 address_size)
{
    switch (encoding & number_format_mask) {
    case DW_EH_PE_absptr:
        return address_size == sizeof(u32) ? in.get<u32>() : in.get<u64>();
    case DW_EH_PE_uleb128:
        return in.varint();
    case DW_EH_PE_udata2:
        return in.get<u16>();
    case DW_EH_PE_udata4:
        return in.get<u32>();
    case DW_EH_PE_sleb128:
        return take_signed_varint(in);
    case DW_EH_PE_sdata2:
        return take_sign_extended<std::int16_t>(in);
    case DW_EH_PE_sdata4:
        return take_sign_extended<i32>(in);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return in.get<u64>();
    default:
        fail("unknown encoding of a number");
    }
}

/// Each letter of a CIE's augmentation adds a property, or an item to `data`. False at an unknown letter.
bool apply_augmentation(std::string_view letters, byte_reader data, frame_description& into)
{
    for (const char letter : letters) {
        switch (letter) {
        case 'R':
            into.addresses.how = data.get<u8>();
            break;
        case 'S':
            into.signal_frame = true;
            break;
        case 'L': // how an FDE points at its exception tables
            data.skip(1);
            break;
        case 'P': { // the personality routine
            const u8 encoding = data.get<u8>();
            take_encoded_number(data, encoding, into.addresses.address_size);
            break;
        }
        case 'B': // AArch64: return addresses are signed with the second key
        case 'G': // AArch64: the frame has tagged memory
            break;
        default:
            return false;
        }
    }
    return true;
}

/// Returns whether the CIE's FDEs have augmentation data. Throws if it is damaged or not understood.
bool read_cie(const cfi_source& source, u64 position, frame_description& into)
{
    const std::optional<cfi_header> header = read_cfi_header(source, position);
    if (!header || header->cie || header->end - header->body > longest_cie)
        fail("there is no CIE");
    const auto size = static_cast<size_t>(header->end - header->body);
    const std::string body = source.read(link_address(header->body), size);
    byte_reader in = byte_reader(body).part(size);

    const u8 version = in.get<u8>();
    if (version != 1 && version != 3 && version != 4)
        fail("unknown version of a CIE");
    const std::string_view augmentation = in.c_string();
    into.addresses = {DW_EH_PE_absptr, source.address_size};
    if (version == 4) {
        into.addresses.address_size = in.get<u8>();
        in.skip(1); // the size of a segment selector, which Linux does not use
    }
    into.code_alignment = in.varint();
    into.data_alignment = take_signed_varint(in);
    into.return_column = version == 1 ? in.get<u8>() : in.varint();

    // After a 'z' the size of the data is given, so what is not understood can be skipped.
    const bool has_data = augmentation.starts_with('z');
    if (has_data)
        apply_augmentation(augmentation.substr(1), in.part(in.varint()), into);
    else if (!apply_augmentation(augmentation, byte_reader({}), into))
        fail("unknown augmentation of a CIE");
    into.instructions = in.rest();
    into.initial_size = into.instructions.size();
    return has_data;
}

/// Throws if it is damaged or not understood.
frame_description decode_fde(const cfi_source& source, const cfi_header& header, u64 cie)
{
    frame_description found;
    const bool has_augmentation_data = read_cie(source, cie, found);

    constexpr u64 room_for_addresses = 32;
    found.is_too_long = header.end - header.body > longest_fde;
    const auto size = static_cast<size_t>(found.is_too_long ? room_for_addresses : header.end - header.body);
    const std::string body = source.read(link_address(header.body), size);
    byte_reader in = byte_reader(body).part(size);
    found.start = link_address(found.addresses.take(in, header.body));
    found.size = take_encoded_number(in, found.addresses.how, found.addresses.address_size);
    if (found.is_too_long)
        return found;
    if (has_augmentation_data)
        in.skip(in.varint());
    found.instructions += in.rest();
    found.end_position = header.end;
    return found;
}

} // namespace

u64 take_signed_varint(byte_reader& in)
{
    const size_t left_before = in.left();
    const u64 value = in.varint();
    const size_t width = leb128::bits_per_byte * (left_before - in.left());
    const bool needs_sign_extension = width < 64 && (value >> (width - 1) & 1) != 0;
    return needs_sign_extension ? value | UINT64_MAX << width : value;
}

u64 address_encoding::take(byte_reader& in, u64 position) const
{
    const int base = how & ~number_format_mask;
    if (base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel)
        fail("unknown encoding of an address");
    const u64 address = take_encoded_number(in, how, address_size) + (base == DW_EH_PE_pcrel ? position : 0);
    return address_size == sizeof(u32) ? address & UINT32_MAX : address;
}

std::optional<cfi_header> read_cfi_header(const cfi_source& source, u64 position)
{
    // The length and the id have 32 bits each, or 64 after this mark.
    constexpr u32 mark_of_64_bits = UINT32_MAX;
    const bool is_64_bit = read_code<u32>(source.read, position) == mark_of_64_bits;
    const u64 field_size = is_64_bit ? sizeof(u64) : sizeof(u32);
    const auto field_at = [&](u64 at) -> std::optional<u64> {
        if (is_64_bit)
            return read_code<u64>(source.read, at);
        return read_code<u32>(source.read, at);
    };
    const u64 length_position = position + (is_64_bit ? sizeof mark_of_64_bits : 0);
    const u64 id_position = length_position + field_size;

    const std::optional<u64> length = field_at(length_position);
    if (length == 0U)
        return cfi_header{id_position, id_position};
    const std::optional<u64> id = field_at(id_position);
    if (!length || !id || *length < field_size || *length > UINT64_MAX - id_position)
        return std::nullopt;

    cfi_header header{id_position + field_size, id_position + *length};
    const u64 id_of_debug_cie = is_64_bit ? UINT64_MAX : UINT32_MAX;
    if (source.format == cfi_format::eh_frame && *id != 0)
        header.cie = id_position - *id;
    else if (source.format == cfi_format::debug_frame && *id != id_of_debug_cie)
        header.cie = *id;
    return header;
}

std::optional<frame_description> read_fde(const cfi_source& source, const cfi_header& header)
{
    if (!header.cie)
        return std::nullopt;
    try {
        return decode_fde(source, header, *header.cie);
    } catch (const error&) {
        return std::nullopt;
    }
}

} // namespace op

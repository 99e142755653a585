#include "libutil++/debug/line_header.h"

#include <dwarf.h>

namespace op {
namespace {

/// The bytes of one field of a directory or file entry. Numbers in LEB128 are only skipped.
std::string_view take_entry_field(byte_reader& in, u64 form, bool is_dwarf64)
{
    switch (form) {
    case DW_FORM_string:
        return in.c_string();
    case DW_FORM_strp:
    case DW_FORM_line_strp:
        return in.take(is_dwarf64 ? sizeof(u64) : sizeof(u32));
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

/// Reads a version 5 table of directories or files, and gives each entry's MD5.
std::vector<std::string> take_entry_table(byte_reader& in, bool is_dwarf64)
{
    struct field_format {
        u64 content_type, form;
    };
    std::vector<field_format> formats(in.get<u8>());
    for (field_format& format : formats) {
        format.content_type = in.varint();
        format.form = in.varint();
    }
    std::vector<std::string> md5s(in.count());
    for (std::string& md5 : md5s) {
        for (const field_format& format : formats) {
            const std::string_view field = take_entry_field(in, format.form, is_dwarf64);
            // GNU as writes zeros for the files that it was given no checksum for.
            const bool is_all_zeros = field.find_first_not_of('\0') == std::string_view::npos;
            if (format.content_type == DW_LNCT_MD5 && !is_all_zeros)
                md5 = field;
        }
    }
    return md5s;
}

std::vector<std::string> read_file_md5s(byte_reader tables, bool is_dwarf64)
{
    try {
        take_entry_table(tables, is_dwarf64); // the directories
        return take_entry_table(tables, is_dwarf64);
    } catch (const error&) { // the rows can be read without the checksums
        return {};
    }
}

} // namespace

line_header read_line_header(byte_reader bytes)
{
    constexpr u32 dwarf64_escape = 0xffffffff;
    const u32 initial_length = bytes.get<u32>();
    const bool is_dwarf64 = initial_length == dwarf64_escape;
    const u64 unit_length = is_dwarf64 ? bytes.get<u64>() : initial_length;
    byte_reader unit = bytes.part(unit_length);

    const u16 version = unit.get<u16>();
    if (version >= 5)
        unit.skip(2); // address_size and segment_selector_size
    const u64 header_length = is_dwarf64 ? unit.get<u64>() : unit.get<u32>();
    byte_reader fields = unit.part(header_length);

    line_header header;
    header.minimum_instruction_length = fields.get<u8>();
    if (version >= 4)
        fields.skip(1); // maximum_operations_per_instruction
    fields.skip(1);     // default_is_stmt
    header.line_base = fields.get<std::int8_t>();
    header.line_range = std::max<u8>(fields.get<u8>(), 1);
    header.opcode_base = std::max<u8>(fields.get<u8>(), 1);
    header.standard_opcode_lengths = fields.take(header.opcode_base - 1U);
    if (version >= 5)
        header.file_md5s = read_file_md5s(fields, is_dwarf64);
    header.opcodes = unit;
    return header;
}

} // namespace op

// How a go_table reads a function's pc tables: its frame sizes, lines and inlined calls.
#include "libutil++/symbols/go_table.h"

namespace op {
namespace {

constexpr u64 largest_go_pc_table = 1 << 20;
constexpr size_t go_pc_table_piece = 256;
constexpr size_t longest_go_varint = 5;

/// Reads the varints of a pc table, a piece at a time.
class go_varint_reader {
public:
    go_varint_reader(const go_table::reader& read, link_address start)
        : read_(read), start_(start), piece_start_(start)
    {
    }

    /// Nothing at damage, or past the limit.
    std::optional<u32> next()
    {
        u32 number = 0;
        for (size_t count = 0; count < longest_go_varint && has_byte(); ++count) {
            const auto byte = static_cast<u8>(piece_[position_++]);
            number |= static_cast<u32>(byte & leb128::value_mask) << (count * leb128::bits_per_byte);
            if ((byte & leb128::continuation_bit) == 0)
                return number;
        }
        return std::nullopt;
    }

private:
    bool has_byte()
    {
        if (position_ < piece_.size())
            return true;
        piece_start_ = piece_start_ + piece_.size();
        piece_ = piece_start_ - start_ < largest_go_pc_table ? read_(piece_start_, go_pc_table_piece) : "";
        position_ = 0;
        return !piece_.empty();
    }

    const go_table::reader& read_;
    const link_address start_;
    link_address piece_start_;
    std::string piece_;
    size_t position_ = 0;
};

/// The sign is in bit 0. The result is in two's complement.
u32 without_zigzag(u32 encoded)
{
    return (encoded & 1) != 0 ? ~(encoded >> 1) : encoded >> 1;
}

/// Where the runtime's struct inlinedCall has its fields.
struct go_inlined_call_format {
    u64 size, callee, site;
};
constexpr go_inlined_call_format inlined_call_before_go1_20{.size = 20, .callee = 12, .site = 16};
constexpr go_inlined_call_format inlined_call_since_go1_20{.size = 16, .callee = 4, .site = 8};

} // namespace

/// Each row is a change of the value, which starts at -1, and a length. A later change of 0 ends the table.
void go_table::for_each_row(const go_function& function, u32 pc_table,
                            const std::function<bool(const go_pc_row&)>& visit) const
{
    if (pc_table == 0)
        return;
    go_varint_reader in(read_, layout_.pc_tables + pc_table);
    go_pc_row row{.end = function.start, .value = -1};
    for (bool is_first = true;; is_first = false) {
        const std::optional<u32> change = in.next();
        if (!change || (*change == 0 && !is_first))
            return;
        const std::optional<u32> length = in.next();
        if (!length)
            return;
        row = {.start = row.end,
               .end = row.end + u64{*length} * layout_.pc_quantum,
               .value = static_cast<i32>(static_cast<u32>(row.value) + without_zigzag(*change))};
        if (!visit(row))
            return;
    }
}

u64 go_table::size_of(const go_function& function) const
{
    link_address end = function.start;
    for_each_row(function, function.frame_sizes, [&](const go_pc_row& row) {
        end = row.end;
        return true;
    });
    return end - function.start;
}

std::optional<go_pc_row> go_table::row_at(const go_function& function, u32 pc_table,
                                          link_address address) const
{
    std::optional<go_pc_row> found;
    for_each_row(function, pc_table, [&](const go_pc_row& row) {
        if (row.start <= address && address < row.end)
            found = row;
        return row.end <= address;
    });
    return found;
}

std::string go_table::file_name(const go_function& function, i32 number) const
{
    const i32 lowest_number = layout_.version == go_version::go1_2 ? 1 : 0;
    if (number < lowest_number)
        return {};
    const u64 entry = u64{function.first_unit_file} + static_cast<u64>(number);
    const std::optional<u64> offset = number_at(layout_.unit_files + entry * sizeof(u32), sizeof(u32));
    return offset && *offset != UINT32_MAX ? text_at(layout_.file_names + *offset) : "";
}

source_line go_table::line_at(const go_function& function, link_address address) const
{
    const std::optional<go_pc_row> file = row_at(function, function.file_numbers, address);
    const std::optional<go_pc_row> line = row_at(function, function.lines, address);
    if (!file || !line || line->value < 0)
        return {};
    return {file_name(function, file->value), static_cast<u32>(line->value)};
}

std::optional<go_table::inlined_call> go_table::inlined_call_at(const go_function& function,
                                                                link_address address) const
{
    const std::optional<go_pc_row> number = row_at(function, function.inlined_call_numbers, address);
    if (!function.inlined_calls || !number || number->value < 0)
        return std::nullopt;
    const go_inlined_call_format format =
        layout_.version == go_version::go1_20 ? inlined_call_since_go1_20 : inlined_call_before_go1_20;
    const link_address call = *function.inlined_calls + static_cast<u64>(number->value) * format.size;
    const std::optional<u64> callee = number_at(call + format.callee, sizeof(u32));
    const std::optional<u64> site = number_at(call + format.site, sizeof(u32));
    if (!callee || !site)
        return std::nullopt;

    // The table's version does not fix where the runtime keeps `function_data`, so the entry is checked: its
    // name starts after another one, and its site belongs to an earlier call or to none.
    const bool starts_name = read_(layout_.names + (*callee - 1), 1) == std::string(1, '\0');
    const auto outer = row_at(function, function.inlined_call_numbers, function.start + *site);
    if (!starts_name || !outer || outer->value >= number->value)
        return std::nullopt;
    return inlined_call{function_name(static_cast<u32>(*callee)), function.start + *site};
}

} // namespace op

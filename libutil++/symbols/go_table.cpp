// How a go_table finds a function's record. Go's runtime declares that as the struct _func.
#include "libutil++/symbols/go_table.h"

namespace op {
namespace {

constexpr u8 go_top_frame_flag = 1, go_writes_sp_flag = 2;

// The places of the inlining data in the two arrays that follow a record.
constexpr u32 pc_table_of_inlined_calls = 2;
constexpr u32 function_data_of_inlined_calls = 3;

/// Of a record without its first field, the function's start, and without the arrays.
size_t size_of_go_record(go_version version)
{
    constexpr size_t up_to_lines = 6 * sizeof(u32);
    if (version == go_version::go1_2) // its later fields changed without a new magic number
        return up_to_lines;
    return up_to_lines + (version == go_version::go1_20 ? 4 : 3) * sizeof(u32);
}

} // namespace

std::optional<u64> go_table::number_at(link_address address, size_t size) const
{
    const std::string bytes = read_(address, size);
    if (bytes.size() != size)
        return std::nullopt;
    byte_reader in(bytes, layout_.byte_order);
    return size == sizeof(u64) ? in.get<u64>() : in.get<u32>();
}

/// Empty if it has no end.
std::string go_table::text_at(link_address address) const
{
    constexpr size_t usual_size = 128, largest_size = 32768; // a generic function's name spells out its types
    for (size_t size = usual_size; size <= largest_size; size *= 4) {
        const std::string bytes = read_(address, size);
        const size_t end = bytes.find('\0');
        if (end != std::string::npos)
            return bytes.substr(0, end);
    }
    return {};
}

std::optional<link_address> go_table::start_of(u64 number) const
{
    const std::optional<u64> start = number_at(layout_.index + 2 * number * address_size(), address_size());
    if (!start)
        return std::nullopt;
    return has_offsets() ? layout_.text + *start : link_address(*start);
}

std::optional<go_function> go_table::function_before(link_address address) const
{
    // Bisects for the first entry above the address. The last entry only marks the end of the code.
    u64 low = 0;
    u64 high = layout_.function_count + 1;
    link_address start;
    while (low < high) {
        const u64 middle = low + (high - low) / 2;
        const std::optional<link_address> found = start_of(middle);
        if (!found)
            return std::nullopt;
        if (*found <= address) {
            start = *found;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low == 0 || low > layout_.function_count)
        return std::nullopt;
    const u64 entry = low - 1;
    const std::optional<u64> offset =
        number_at(layout_.index + (2 * entry + 1) * address_size(), address_size());
    return offset ? read_record(layout_.records + *offset, start) : std::nullopt;
}

std::optional<go_function> go_table::read_record(link_address record, link_address start) const
{
    const size_t size = size_of_go_record(layout_.version);
    const std::string bytes = read_(record + address_size(), size);
    if (bytes.size() != size)
        return std::nullopt;
    byte_reader in(bytes, layout_.byte_order);
    go_function function{.start = start, .name = in.get<u32>()};
    in.skip(2 * sizeof(u32)); // the size of its arguments, and the place of its deferred calls
    function.frame_sizes = in.get<u32>();
    function.file_numbers = in.get<u32>();
    function.lines = in.get<u32>();
    if (layout_.version == go_version::go1_2)
        return function;

    const u32 pc_table_count = in.get<u32>();
    function.first_unit_file = in.get<u32>();
    if (layout_.version == go_version::go1_20)
        in.skip(sizeof(u32)); // the line of its declaration
    in.skip(1);               // which of the runtime's special functions it is; each release renumbers them
    const u8 flags = in.get<u8>();
    function.is_top_frame = (flags & go_top_frame_flag) != 0;
    function.writes_sp = (flags & go_writes_sp_flag) != 0;
    const u8 data_count = in.skip(1).get<u8>();
    read_inlining(record + address_size() + size, pc_table_count, data_count, function);
    return function;
}

/// The first array has the offsets of further pc tables, and the second the places of further data.
void go_table::read_inlining(link_address arrays, u32 pc_table_count, u8 data_count,
                             go_function& function) const
{
    if (pc_table_count <= pc_table_of_inlined_calls || data_count <= function_data_of_inlined_calls)
        return;
    const std::optional<u64> pc_table =
        number_at(arrays + pc_table_of_inlined_calls * sizeof(u32), sizeof(u32));
    link_address second_array = arrays + u64{pc_table_count} * sizeof(u32);
    second_array.value += -second_array.value % address_size();
    const std::optional<u64> place =
        number_at(second_array + function_data_of_inlined_calls * address_size(), address_size());
    const u64 no_data = has_offsets() ? UINT32_MAX : 0;
    if (!pc_table || !place || *place == no_data)
        return;
    function.inlined_call_numbers = static_cast<u32>(*pc_table);
    function.inlined_calls = has_offsets() ? layout_.function_data + *place : link_address(*place);
}

} // namespace op

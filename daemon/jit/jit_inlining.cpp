#include "daemon/jit/jit_inlining.h"

#include "daemon/jit/jit_formats.h"

namespace op {
namespace {

/// The last bytes of a record that has a table. Any other record ends with a NUL.
constexpr std::string_view inlining_magic = "OPINLIN1";

u32 read_inlining_count(byte_reader& in)
{
    constexpr u32 most_entries = 16384;
    const u32 count = in.get<u32>();
    if (count > most_entries)
        fail("the table is too long");
    return count;
}

std::vector<saved_inlining::call> read_inlined_calls(byte_reader& in)
{
    constexpr u32 deepest_nesting = 256;
    std::vector<saved_inlining::call> calls;
    std::vector<u32> depths{0}; // by a call's number
    for (u32 left = read_inlining_count(in); left != 0; --left) {
        saved_inlining::call call;
        call.caller = in.get<u32>();
        call.site.line = in.get<u32>();
        call.function = in.c_string().substr(0, longest_jit_name);
        call.site.file = in.c_string().substr(0, longest_jit_name);
        if (call.caller > calls.size() || depths[call.caller] == deepest_nesting)
            fail("a call has an impossible caller");
        if (call.function.empty() || printable(call.site.file) != call.site.file)
            fail("a call has an impossible name");
        depths.push_back(depths[call.caller] + 1);
        calls.push_back(std::move(call));
    }
    return calls;
}

std::vector<saved_inlining::range> read_inlined_ranges(byte_reader& in, size_t call_count)
{
    std::vector<saved_inlining::range> ranges;
    for (u32 left = read_inlining_count(in); left != 0; --left) {
        const saved_inlining::range next{in.get<u32>(), in.get<u32>()};
        const bool is_in_order = ranges.empty() || ranges.back().distance <= next.distance;
        if (!is_in_order || next.call > call_count)
            fail("a range is impossible");
        ranges.push_back(next);
    }
    return ranges;
}

} // namespace

lines_and_inlining split_off_inlining(std::string_view record)
{
    constexpr size_t footer_size = sizeof(u32) + inlining_magic.size();
    if (record.size() < footer_size || !record.ends_with(inlining_magic))
        return {record};
    const size_t footer_start = record.size() - footer_size;
    const u32 table_size = byte_reader(record.substr(footer_start), std::endian::native).get<u32>();
    if (table_size > footer_start)
        return {record};
    const size_t table_start = footer_start - table_size;
    return {record.substr(0, table_start), record.substr(table_start, table_size)};
}

saved_inlining parse_inlining(std::string_view table)
{
    if (table.empty())
        return {};
    try {
        byte_reader in(table, std::endian::native);
        saved_inlining inlining;
        inlining.calls = read_inlined_calls(in);
        inlining.ranges = read_inlined_ranges(in, inlining.calls.size());
        return inlining;
    } catch (const error&) { // the function keeps its name and lines
        return {};
    }
}

} // namespace op

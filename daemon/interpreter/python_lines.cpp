// The three formats of a code object's line table. CPython describes them in Objects/lnotab_notes.txt and
// InternalDocs/code_objects.md.
#include "daemon/interpreter/python.h"

namespace op {
namespace {

/// Collects stretches of bytecode, each with its line.
class python_line_rows {
public:
    void add(i32 length, i64 line)
    {
        const u32 shown = line > 0 && line <= INT32_MAX ? static_cast<u32>(line) : 0;
        const bool starts_row = length != 0 && (rows_.empty() || rows_.back().line != shown);
        if (starts_row)
            rows_.push_back({end_, shown});
        end_ += length;
    }
    /// `line` holds for all that follows.
    std::vector<script_line_row> finish(i64 line)
    {
        add(1, line);
        return std::move(rows_);
    }

private:
    std::vector<script_line_row> rows_;
    i32 end_ = 0;
};

/// 3.9. Positions are bytes. Each pair has a stretch's length, and then the step to the next one's line.
std::vector<script_line_row> decode_lnotab(i64 line, std::string_view table, bool is_cut)
{
    python_line_rows rows;
    for (; table.size() >= 2; table.remove_prefix(2)) {
        rows.add(static_cast<u8>(table[0]), line);
        line += static_cast<int8_t>(table[1]);
    }
    return rows.finish(is_cut ? 0 : line);
}

/// 3.10. Positions are instructions of two bytes. Each pair has a stretch's bytes, and the step to its line.
std::vector<script_line_row> decode_linetable(i64 line, std::string_view table)
{
    constexpr int no_line = -128;
    python_line_rows rows;
    for (; table.size() >= 2; table.remove_prefix(2)) {
        const bool has_line = static_cast<int8_t>(table[1]) != no_line;
        if (has_line)
            line += static_cast<int8_t>(table[1]);
        rows.add(static_cast<u8>(table[0]) / 2, has_line ? line : 0);
    }
    return rows.finish(0);
}

/// Six bits in each byte, the lowest first; bit 6 says that more follow. The number's lowest bit is its sign.
i64 signed_location_number(std::string_view bytes)
{
    constexpr size_t most_bytes = 6;
    u64 number = 0;
    for (size_t i = 0; i < std::min(bytes.size(), most_bytes); ++i) {
        number |= static_cast<u64>(bytes[i] & 0x3f) << (6 * i);
        if ((bytes[i] & 0x40) == 0)
            break;
    }
    const auto magnitude = static_cast<i64>(number >> 1);
    return (number & 1) != 0 ? -magnitude : magnitude;
}

/// From 3.11 on. Positions are bytes. Only an entry's first byte has its top bit set; four bits of form
/// follow, and three with its number of instructions less one.
std::vector<script_line_row> decode_locations(i64 line, std::string_view table)
{
    enum form : unsigned { same_line = 10, without_columns = 13, long_form = 14, no_location = 15 };
    python_line_rows rows;
    for (size_t i = 0; i < table.size(); ++i) {
        const auto first = static_cast<u8>(table[i]);
        if ((first & 0x80) == 0)
            continue;
        const unsigned its_form = first >> 3 & 0xf;
        if (its_form == without_columns || its_form == long_form)
            line += signed_location_number(table.substr(i + 1));
        else if (its_form > same_line && its_form != no_location)
            line += its_form - same_line;
        rows.add(2 * ((first & 7) + 1), its_form == no_location ? 0 : line);
    }
    return rows.finish(0);
}

} // namespace

std::vector<script_line_row> decode_python_lines(u32 version, u32 first_line, std::string_view table,
                                                 bool is_cut)
{
    if (version == 9)
        return decode_lnotab(first_line, table, is_cut);
    if (version == 10)
        return decode_linetable(first_line, table);
    if (is_cut) // its last entry may be incomplete
        while (!table.empty() && (table.back() & 0x80) == 0)
            table.remove_suffix(1);
    return decode_locations(first_line, is_cut && !table.empty() ? table.substr(0, table.size() - 1) : table);
}

} // namespace op

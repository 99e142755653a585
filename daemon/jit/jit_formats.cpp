#include "daemon/jit/jit_formats.h"

namespace op {
namespace {

constexpr size_t largest_jitdump_record = 16 << 20;
constexpr u32 jitdump_magic = 0x4a695444;
enum : u32 { jit_code_load = 0, jit_code_move = 1, jit_debug_info = 2 };
constexpr u64 jitdump_has_cpu_times = 1; // JITDUMP_FLAGS_ARCH_TIMESTAMP

/// V8 puts this in the file header's padding.
constexpr u32 v8_signature = 0xdeadbeef;
/// V8 adds the size of an ELF header to the address of each line, for perf inject's sake.
constexpr u64 v8_line_bias = 0x40;

using line_rows = std::vector<std::pair<u64, source_line>>;

/// A row is an address, a line, a discriminator, and then the file's name.
constexpr size_t line_row_size = 16;
constexpr size_t record_alignment = 8;
constexpr std::string_view same_file_as_before = "\xff";

/// With `name_size` 0, names end at a NUL. Otherwise they all have that size, and are only compared. Nothing
/// unless the rows are plausible and fill the record.
std::optional<line_rows> parse_line_rows(byte_reader in, u64 count, u64 base, size_t name_size)
{
    const bool has_real_names = name_size == 0;
    line_rows rows;
    std::string_view first_name;
    while (rows.size() < count) {
        if (in.left() < line_row_size + std::max<size_t>(name_size, 1))
            return std::nullopt;
        const u64 distance = in.get<u64>() - base;
        source_line where{"", in.get<u32>()};
        in.skip(4); // the discriminator
        const std::string_view name =
            has_real_names ? in.c_string().substr(0, longest_jit_name) : in.take(name_size);
        if (rows.empty())
            first_name = name;
        if (has_real_names)
            where.file = name == same_file_as_before && !rows.empty() ? rows.back().second.file : name;
        else if (name != first_name) // inlined from a file whose name is lost
            where.line = 0;
        if (distance > UINT32_MAX || printable(where.file) != where.file)
            return std::nullopt;
        rows.emplace_back(distance, std::move(where));
    }
    return in.left() < record_alignment ? std::optional(rows) : std::nullopt;
}

/// The V8 of Node.js 20 writes freed memory, NULs and all, in place of each file name, at the name's length.
/// That length follows from the record's, but for the padding.
std::optional<line_rows> parse_rows_with_lost_names(byte_reader in, u64 count, u64 base)
{
    for (u64 row_size = in.left() / count; row_size > line_row_size; --row_size) {
        const u64 padding = in.left() - row_size * count;
        if (padding >= record_alignment)
            break;
        if (auto rows = parse_line_rows(in, count, base, static_cast<size_t>(row_size - line_row_size)))
            return rows;
    }
    return std::nullopt;
}

/// V8 names a function "JS:*name FILE:LINE:COLUMN".
std::string file_in_name(std::string_view name)
{
    name = name.substr(0, name.rfind(':'));
    name = name.substr(0, name.rfind(':'));
    const size_t path = name.find(" /");
    return std::string(name.substr((path != std::string_view::npos ? path : name.rfind(' ')) + 1));
}

} // namespace

std::optional<jit_function> parse_perf_map_line(std::string_view line)
{
    const auto start = parse_number(take_word(line), 16);
    const auto size = parse_number(take_word(line), 16);
    if (!start || !size || trim(line).empty())
        return std::nullopt;
    return jit_function{runtime_address(*start), *size, std::string(trim(line).substr(0, longest_jit_name))};
}

void jitdump_parser::parse_debug_info(byte_reader in)
{
    constexpr u64 most_lines = 16384;
    lines_address_ = in.get<u64>();
    lines_.clear();
    const u64 count = in.get<u64>();
    if (count == 0 || count > most_lines)
        return;
    const u64 base = lines_address_ + (is_from_v8_ ? v8_line_bias : 0);
    std::optional<line_rows> rows = parse_line_rows(in, count, base, 0);
    if (!rows && is_from_v8_)
        rows = parse_rows_with_lost_names(in, count, base);
    lines_ = rows.value_or(line_rows());
    std::stable_sort(lines_.begin(), lines_.end(), [](auto& a, auto& b) { return a.first < b.first; });
}

/// `end_position` is that of the record's end in the file.
jit_function jitdump_parser::parse_code_load(byte_reader in, u64 end_position)
{
    jit_function loaded;
    in.skip(16); // the pid, the tid and the address of the mapping
    loaded.start = runtime_address(in.get<u64>());
    loaded.size = in.get<u64>();
    in.skip(8); // the code's index
    loaded.name = in.c_string().substr(0, longest_jit_name);
    if (in.left() >= loaded.size)
        loaded.code_offset = end_position - in.left();
    if (lines_address_ == loaded.start.value)
        loaded.lines = std::exchange(lines_, {});
    for (auto& [distance, where] : loaded.lines)
        if (where.file.empty())
            where.file = file_in_name(loaded.name);
    return loaded;
}

void jitdump_parser::parse_record(std::string_view whole, std::vector<jit_function>& functions)
{
    byte_reader in(whole, std::endian::native);
    const u32 type = in.get<u32>();
    in.skip(4); // the size
    const u64 time = in.get<u64>();
    if (type == jit_code_load) {
        functions.push_back(parse_code_load(in, position_ + whole.size()));
        functions.back().time = time;
    } else if (type == jit_code_move) {
        in.skip(16); // the pid, the tid and the address of the mapping
        const runtime_address from(in.get<u64>());
        const runtime_address to(in.get<u64>());
        functions.push_back({.start = to, .time = time, .moved_from = from});
    } else if (type == jit_debug_info) {
        parse_debug_info(in);
    }
}

/// `in` stands after the header's size.
void jitdump_parser::parse_file_header(byte_reader in)
{
    in.skip(4); // the ELF machine
    is_from_v8_ = in.get<u32>() == v8_signature;
    in.skip(12); // the pid and the time
    clock_times_ = (in.get<u64>() & jitdump_has_cpu_times) == 0;
}

void jitdump_parser::feed(std::string_view bytes, std::vector<jit_function>& functions)
{
    while (bytes.size() >= wanted_) {
        byte_reader in(bytes, std::endian::native);
        const bool is_file_header = position_ == 0;
        if (is_file_header && in.get<u32>() != jitdump_magic)
            fail("it is not a jitdump file");
        in.skip(4); // the version, or the record's type
        const u32 size = in.get<u32>();
        const size_t least_size = is_file_header ? file_header_size : record_header_size;
        if (size < least_size || size > largest_jitdump_record)
            fail("a record at offset {} has an impossible size", position_);
        wanted_ = size;
        if (size > bytes.size())
            return;
        if (is_file_header)
            parse_file_header(in);
        else
            parse_record(bytes.substr(0, size), functions);
        bytes.remove_prefix(size);
        position_ += size;
        wanted_ = record_header_size;
    }
}

} // namespace op

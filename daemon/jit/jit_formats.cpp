#include "daemon/jit/jit_formats.h"

namespace op {
namespace {

constexpr size_t largest_jitdump_record = 16 << 20;
constexpr u32 jitdump_magic = 0x4a695444;
enum : u32 { jit_code_load = 0, jit_code_move = 1, jit_debug_info = 2 };

using line_rows = std::vector<std::pair<u64, source_line>>;

/// With `name_size` 0, names end at a NUL. Nothing unless the rows are plausible and fill the record.
std::optional<line_rows> parse_line_rows(byte_reader in, u64 count, u64 base, size_t name_size)
{
    line_rows rows;
    std::string_view first_name;
    for (; count != 0 && in.left() > 16 + name_size - (name_size != 0 ? 1 : 0); --count) {
        const u64 distance = in.get<u64>() - base;
        source_line where{"", in.part(8).get<u32>()};
        const std::string_view name =
            name_size != 0 ? in.take(name_size) : in.c_string().substr(0, longest_jit_name);
        first_name = rows.empty() ? name : first_name;
        if (name_size == 0)
            where.file = name == "\xff" && !rows.empty() ? rows.back().second.file : name;
        else if (name != first_name) // inlined from a file whose name is lost
            where.line = 0;
        if (distance > UINT32_MAX || printable(where.file) != where.file)
            return std::nullopt;
        rows.emplace_back(distance, std::move(where));
    }
    return count == 0 && in.left() < 8 ? std::optional(rows) : std::nullopt;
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

void jitdump_parser::parse_lines(byte_reader in)
{
    constexpr u64 most_lines = 16384;
    lines_address_ = in.get<u64>();
    const u64 count = in.get<u64>();
    auto rows =
        count <= most_lines ? parse_line_rows(in, count, lines_address_ + line_bias_, 0) : std::nullopt;
    // The V8 of Node.js 20 writes freed memory, NULs and all, in place of each file name, at the name's
    // length.
    if (!rows && line_bias_ != 0 && count != 0 && count <= most_lines)
        for (u64 size = in.left() / count; !rows && size > 16 && in.left() - size * count < 8; --size)
            rows = parse_line_rows(in, count, lines_address_ + line_bias_, static_cast<size_t>(size - 16));
    lines_ = rows.value_or(line_rows());
    std::stable_sort(lines_.begin(), lines_.end(), [](auto& a, auto& b) { return a.first < b.first; });
}

std::optional<jit_function> parse_perf_map_line(std::string_view line)
{
    const auto start = parse_number(take_word(line), 16);
    const auto size = parse_number(take_word(line), 16);
    if (!start || !size || trim(line).empty())
        return std::nullopt;
    return jit_function{runtime_address(*start), *size, std::string(trim(line).substr(0, longest_jit_name))};
}

void jitdump_parser::parse_record(std::string_view whole, std::vector<jit_function>& functions)
{
    byte_reader in(whole, std::endian::native);
    const u32 type = in.get<u32>();
    jit_function f{.time = in.skip(4).get<u64>()};
    if (type == jit_code_load) {
        f.start =
            runtime_address(in.skip(16).get<u64>()); // after the pid, the tid and the address of the mapping
        f.size = in.get<u64>();
        f.name = in.skip(8).c_string().substr(0, longest_jit_name);
        f.code_offset = in.left() >= f.size ? position_ + (whole.size() - in.left()) : 0;
        if (lines_address_ == f.start.value)
            f.lines = std::exchange(lines_, {});
        for (auto& [distance, where] : f.lines)
            if (where.file.empty())
                where.file = file_in_name(f.name);
        functions.push_back(std::move(f));
    } else if (type == jit_code_move) {
        f.moved_from = runtime_address(in.skip(16).get<u64>());
        f.start = runtime_address(in.get<u64>());
        functions.push_back(std::move(f));
    } else if (type == jit_debug_info) {
        parse_lines(in);
    }
}

void jitdump_parser::feed(std::string_view bytes, std::vector<jit_function>& functions)
{
    while (bytes.size() >= wanted_) {
        byte_reader in(bytes, std::endian::native);
        const bool is_header = position_ == 0;
        if (is_header && in.get<u32>() != jitdump_magic)
            fail("it is not a jitdump file");
        const u32 size = in.skip(4).get<u32>();
        if (size < (is_header ? 40 : 16) || size > largest_jitdump_record)
            fail("a record at offset {} has an impossible size", position_);
        if ((wanted_ = size) > bytes.size())
            return;
        if (is_header) {
            // V8, which signs its padding so, adds the size of an ELF header to the address of each line.
            line_bias_ = in.skip(4).get<u32>() == 0xdeadbeef ? 0x40 : 0;
            clock_times_ = (in.skip(12).get<u64>() & 1) == 0;
        } else {
            parse_record(bytes.substr(0, size), functions);
        }
        bytes.remove_prefix(size);
        position_ += size;
        wanted_ = 16;
    }
}

} // namespace op

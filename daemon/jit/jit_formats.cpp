#include "daemon/jit/jit_formats.h"

namespace op {
namespace {

constexpr size_t largest_jitdump_record = 16 << 20;
constexpr u32 jitdump_magic = 0x4a695444;
constexpr u64 jitdump_has_cpu_times = 1; // JITDUMP_FLAGS_ARCH_TIMESTAMP

/// V8 puts this in the file header's padding.
constexpr u32 v8_signature = 0xdeadbeef;
constexpr u32 libopagent_signature = 0x4f504147; // "OPAG"

using line_rows = std::vector<jit_line>;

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
        if (distance > UINT32_MAX)
            return std::nullopt;
        jit_line row{static_cast<u32>(distance), in.get<u32>()};
        in.skip(4); // the discriminator
        const std::string_view name =
            has_real_names ? in.c_string().substr(0, longest_jit_name) : in.take(name_size);
        if (rows.empty())
            first_name = name;
        if (!has_real_names) {
            if (name != first_name) // inlined from a file whose name is lost
                row.line = 0;
        } else if (!rows.empty() && (name == same_file_as_before || name == rows.back().file)) {
            row.file = rows.back().file;
        } else if (printable(name) == name) {
            row.file = name;
        } else {
            return std::nullopt;
        }
        rows.push_back(row);
    }
    return in.left() < record_alignment ? std::optional(std::move(rows)) : std::nullopt;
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
std::string_view file_in_name(std::string_view name)
{
    name = name.substr(0, name.rfind(':'));
    name = name.substr(0, name.rfind(':'));
    const size_t path = name.find(" /");
    return name.substr((path != std::string_view::npos ? path : name.rfind(' ')) + 1);
}

/// Few writers sign their files, and not all of V8's versions have the bias. The rows are sorted.
bool has_line_bias(const line_rows& rows, const jitdump_header& header, const line_evidence& evidence)
{
    const u64 lowest = rows.front().distance, highest = rows.back().distance;
    if (lowest < perf_line_bias || header.is_from_libopagent)
        return false;
    const bool fits_as_written = highest <= evidence.code_size;
    const bool fits_without_bias = highest - perf_line_bias <= evidence.code_size;
    if (!fits_as_written && fits_without_bias)
        return true;
    // LLVM's first row is for the function's first byte.
    return !evidence.file_has_unbiased_lines && (header.is_from_v8 || lowest == perf_line_bias);
}

} // namespace

std::optional<perf_map_line> parse_perf_map_line(std::string_view line)
{
    const auto start = parse_number(take_word(line), 16);
    const auto size = parse_number(take_word(line), 16);
    const std::string_view name = trim(line).substr(0, longest_jit_name);
    if (!start || !size || name.empty())
        return std::nullopt;
    return perf_map_line{*start, *size, name};
}

jitdump_header parse_jitdump_header(std::string_view bytes)
{
    byte_reader in(bytes, std::endian::native);
    if (in.get<u32>() != jitdump_magic)
        fail("it is not a jitdump file");
    in.skip(4); // the version
    jitdump_header header{in.get<u32>()};
    if (header.size < jitdump_header::least_size || header.size > largest_jitdump_record)
        fail("its header has an impossible size");
    in.skip(4); // the ELF machine
    const u32 signature = in.get<u32>();
    header.is_from_v8 = signature == v8_signature;
    header.is_from_libopagent = signature == libopagent_signature;
    in.skip(12); // the pid and the time
    header.has_cpu_times = (in.get<u64>() & jitdump_has_cpu_times) != 0;
    return header;
}

u32 size_of_jitdump_record(std::string_view bytes)
{
    const u32 size = byte_reader(bytes, std::endian::native).skip(4).get<u32>();
    if (size < jitdump_record::least_size || size > largest_jitdump_record)
        fail("a record has an impossible size");
    return size;
}

jitdump_record parse_jitdump_record(std::string_view bytes)
{
    constexpr size_t pid_tid_and_mapping = 16;
    byte_reader in(bytes.substr(0, size_of_jitdump_record(bytes)), std::endian::native);
    jitdump_record record{jitdump_record::kind(in.get<u32>()), in.get<u32>(), in.get<u64>()};
    if (record.type == jitdump_record::kind::code) {
        record.address = in.skip(pid_tid_and_mapping).get<u64>();
        record.code_size = in.get<u64>();
        in.skip(8); // the code's index
    } else if (record.type == jitdump_record::kind::move) {
        record.moved_from = in.skip(pid_tid_and_mapping).get<u64>();
        record.address = in.get<u64>();
        record.code_size = in.get<u64>();
    } else if (record.type == jitdump_record::kind::lines) {
        record.address = in.get<u64>();
        const bool has_rows = in.left() >= 2 * sizeof(u64) && in.get<u64>() != 0;
        if (has_rows)
            record.first_row = in.get<u64>() - record.address;
    } else if (record.type == jitdump_record::kind::unwinding && in.left() >= 2 * sizeof(u64)) {
        const u64 data_size = in.get<u64>();
        record.has_eh_frame = data_size > in.get<u64>();
    }
    return record;
}

std::vector<jit_line> parse_jitdump_lines(std::string_view record, const jitdump_header& header,
                                          std::string_view function_name, const line_evidence& evidence)
{
    constexpr u64 most_lines = 16384;
    constexpr size_t address_and_count = 16;
    if (record.size() < jitdump_record::least_size + address_and_count)
        return {};
    byte_reader in(record.substr(jitdump_record::least_size), std::endian::native);
    const u64 base = in.get<u64>();
    const u64 count = in.get<u64>();
    if (count == 0 || count > most_lines)
        return {};
    std::optional<line_rows> rows = parse_line_rows(in, count, base, 0);
    if (!rows && header.is_from_v8)
        rows = parse_rows_with_lost_names(in, count, base);
    if (!rows)
        return {};

    const std::string_view own_file = file_in_name(function_name);
    for (jit_line& row : *rows)
        if (row.file.empty())
            row.file = own_file;
    std::stable_sort(rows->begin(), rows->end(), [](auto& a, auto& b) { return a.distance < b.distance; });
    if (has_line_bias(*rows, header, evidence))
        for (jit_line& row : *rows)
            row.distance -= perf_line_bias;
    return std::move(*rows);
}

} // namespace op

#include "daemon/interpreter/script_records.h"

#include "daemon/source/records.h"
#include "libutil++/base/error.h"

#include <cstring>

namespace op {
namespace {

template <typename T>
T member_of_record(std::string_view record, size_t offset)
{
    T member;
    std::memcpy(&member, native_reader(record).skip(offset).take(sizeof member).data(), sizeof member);
    return member;
}

/// The inverse of Python's decoding of file names, which keeps a byte that is not UTF-8 as U+DC80 to U+DCFF.
/// No library call does that.
void append_script_character(std::string& text, u32 character)
{
    const bool is_kept_byte = character >= 0xdc80 && character <= 0xdcff;
    if (character < 0x80 || is_kept_byte)
        return text.push_back(static_cast<char>(character & 0xff));
    const int further_bytes = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    constexpr u32 first_byte_marks[] = {0, 0xc0, 0xe0, 0xf0};
    text.push_back(static_cast<char>(first_byte_marks[further_bytes] | character >> (6 * further_bytes)));
    for (int left = further_bytes - 1; left >= 0; --left)
        text.push_back(static_cast<char>(0x80 | (character >> (6 * left) & 0x3f)));
}

std::string script_text(std::string_view room, script_text_size size)
{
    std::string text;
    const u16 width = size.bytes_per_character;
    for (byte_reader in = native_reader(room.substr(0, size.bytes)); !in.done();)
        append_script_character(text, width == 1 ? in.get<u8>() : width == 2 ? in.get<u16>() : in.get<u32>());
    return text;
}

} // namespace

u32 described_function::line_at(i32 position) const
{
    const auto next = std::ranges::upper_bound(lines, position, {}, &script_line_row::position);
    const bool has_not_started = next == lines.begin();
    return has_not_started ? first_line : std::prev(next)->line;
}

bool is_function_record(std::string_view record)
{
    return member_of_record<u32>(record, offsetof(script_function, kind)) == script_function_record;
}

described_function parse_function_record(std::string_view record)
{
    const auto number_at = [&](size_t offset) { return member_of_record<u32>(record, offset); };
    const auto text_at = [&](size_t offset, size_t room, size_t size_offset) {
        return script_text(native_reader(record).skip(offset).take(room),
                           member_of_record<script_text_size>(record, size_offset));
    };
    const u32 runtime = number_at(offsetof(script_function, runtime));
    if (runtime >= std::size(script_runtimes))
        fail("a script's function has the unknown runtime {}", runtime);
    described_function function{.id = member_of_record<u64>(record, offsetof(script_function, id)),
                                .runtime = script_runtimes[runtime],
                                .version = number_at(offsetof(script_function, version)),
                                .name = text_at(offsetof(script_function, name), most_script_name_bytes,
                                                offsetof(script_function, name_size)),
                                .path = text_at(offsetof(script_function, path), most_script_path_bytes,
                                                offsetof(script_function, path_size)),
                                .first_line = number_at(offsetof(script_function, first_line))};

    const u32 whole_size = number_at(offsetof(script_function, line_table_bytes));
    const std::string_view table = native_reader(record)
                                       .skip(offsetof(script_function, line_table))
                                       .take(std::min<u32>(whole_size, most_line_table_bytes));
    function.lines = function.runtime->decode_lines(function.version, function.first_line, table,
                                                    table.size() < whole_size);
    return function;
}

void parse_stack_record(std::string_view record, sampled_frames& into)
{
    const u32 depth = member_of_record<u32>(record, offsetof(script_stack, depth));
    const std::string_view frames =
        native_reader(record).skip(offsetof(script_stack, frames)).take_array(depth, sizeof(script_frame));
    into.is_whole = member_of_record<u32>(record, offsetof(script_stack, is_whole)) != 0;
    into.frames.resize(depth);
    std::ranges::copy(frames, reinterpret_cast<char*>(into.frames.data()));
}

} // namespace op

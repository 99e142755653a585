#include "daemon/jit/jit_cursor.h"

#include "daemon/system/file_call.h"
#include "libutil++/base/hash.h"

#include <unistd.h>

namespace op {

/// What is buffered from the position on. That is `least` bytes or more, unless the file ends before.
std::string_view jit_cursor::bytes_ahead(const jit_file& file, size_t least)
{
    const u64 left = file.size - std::min(file.size, position_.offset());
    const u64 wanted = std::min<u64>(least, left);
    if (wanted == 0)
        return {};
    const u64 skipped = position_.bits - piece_start_.bits;
    if (skipped < piece_.size() && skipped + wanted <= piece_.size())
        return std::string_view(piece_).substr(static_cast<size_t>(skipped));

    if (!enter_device(file.file->device()))
        fail("its file system did not answer");
    const auto size = static_cast<size_t>(std::min<u64>(longest_line, left));
    piece_start_ = position_;
    piece_ = read_at(file.file->fd(), position_.offset(), size);
    bytes_read_ += size;
    if (piece_.size() != size || !file.is_intact())
        fail("it was cut short or written anew while it was read");
    return piece_;
}

/// A hole holds no newline, and may be as large as the file system allows.
void jit_cursor::skip_hole(const jit_file& map)
{
    const off_t data = lseek(map.file->fd(), static_cast<off_t>(position_.offset()), SEEK_DATA);
    if (data < 0 && errno != ENXIO)
        return;
    const u64 offset = data < 0 ? map.size : std::min(static_cast<u64>(data), map.size);
    position_.bits += offset - std::min(offset, position_.offset());
}

jit_event jit_cursor::step_in_map(const jit_file& map)
{
    std::string_view ahead = bytes_ahead(map, 1);
    size_t length = ahead.find('\n');
    if (length == std::string_view::npos) {
        ahead = bytes_ahead(map, longest_line);
        length = ahead.find('\n');
    }
    const bool has_newline = length != std::string_view::npos;
    const bool is_long = !has_newline && ahead.size() == longest_line;
    const bool is_last_line = map.is_complete && !ahead.empty();
    if (!has_newline && !is_long && !is_last_line)
        return {jit_event::kind::end};

    const log_position start = position_;
    position_.bits += has_newline ? length + 1 : ahead.size();
    if (is_long)
        skip_hole(map);
    if (std::exchange(is_in_long_line_, is_long))
        return {jit_event::kind::long_line};
    const std::string_view text = ahead.substr(0, length);
    const std::optional<perf_map_line> line = parse_perf_map_line(text);
    if (!line && is_long)
        return {jit_event::kind::long_line};
    if (!line) {
        std::string_view words = text;
        const bool starts_with_address = parse_number(take_word(words), 16).has_value();
        const bool is_foreign = !starts_with_address && !trim(text).empty();
        return {is_foreign && start.offset() == 0 ? jit_event::kind::no_map : jit_event::kind::nothing};
    }
    return {.type = jit_event::kind::function,
            .function = {line->start, line->size, hash_bytes(line->name), start, start, start},
            .written_at = map.fork_time ? 0 : map.written_at};
}

/// Remembers a record that describes code which is still to be announced.
void jit_cursor::note_description(const jitdump_record& record, log_position start, jit_log::part& dump)
{
    if (record.type == jitdump_record::kind::lines) {
        lines_address_ = record.address;
        lines_ = start;
        if (record.first_row && *record.first_row < perf_line_bias)
            dump.has_unbiased_lines = true;
    }
    if (record.type == jitdump_record::kind::unwinding) {
        unwinding_ = record.has_eh_frame ? std::optional(start) : std::nullopt;
        dump.has_cfi = dump.has_cfi || record.has_eh_frame;
    }
}

jit_event jit_cursor::step_in_dump(const jit_log& log, jit_log::part& dump, u64 until_time)
{
    const jit_file& file = dump.seen;
    const std::string_view ahead = bytes_ahead(file, jitdump_record::longest_head);
    if (position_.offset() == 0) {
        if (ahead.size() < jitdump_header::least_size)
            return {jit_event::kind::end};
        dump.header = parse_jitdump_header(ahead);
        if (dump.header->has_cpu_times)
            dump.clock.use_cpu_counter();
        position_.bits += dump.header->size;
        return {};
    }
    const bool is_whole = ahead.size() >= jitdump_record::least_size &&
                          position_.offset() + size_of_jitdump_record(ahead) <= file.size;
    if (!is_whole)
        return {jit_event::kind::end};
    const jitdump_record record = parse_jitdump_record(ahead);
    const bool is_move = record.type == jitdump_record::kind::move;
    const bool announces_code = is_move || record.type == jitdump_record::kind::code;
    std::optional<u64> time;
    if (announces_code) {
        if (log.has_times(dump))
            time = dump.clock.time_of(record.time);
        if (file.fork_time && (time ? *time > *file.fork_time : position_.offset() >= dump.size_at_fork))
            return {jit_event::kind::end};
        if (time && *time > until_time)
            return {.type = jit_event::kind::later, .time = time};
    }

    const log_position start = position_;
    position_.bits += record.size;
    note_description(record, start, dump);
    if (!announces_code)
        return {};
    jit_function function{record.address, record.code_size, start.bits, start, start, start};
    if (!is_move && lines_address_ == record.address)
        function.lines = std::exchange(lines_, std::nullopt).value_or(start);
    if (!is_move)
        function.unwinding = std::exchange(unwinding_, std::nullopt).value_or(start);
    return {.type = is_move ? jit_event::kind::move : jit_event::kind::function,
            .function = function,
            .moved_from = record.moved_from,
            .time = time,
            .written_at = file.fork_time || time ? 0 : file.written_at};
}

void jit_cursor::jump_to(log_position start)
{
    position_ = start;
    is_in_long_line_ = false;
    lines_.reset();
    unwinding_.reset();
}

jit_event jit_cursor::step(jit_log& log, u64 until_time)
{
    jit_log::part* part = log.seek(position_);
    if (!part)
        return {jit_event::kind::end};
    if (position_.offset() == 0)
        jump_to(position_);
    jit_event event{jit_event::kind::end};
    try {
        if (!part->is_broken)
            event = part->seen.is_dump ? step_in_dump(log, *part, until_time) : step_in_map(part->seen);
    } catch (const error& cause) {
        part->is_broken = true;
        return {.type = jit_event::kind::lost,
                .problem =
                    strf("its {} was not read from offset {} on: {}",
                         part->seen.is_dump ? "jitdump file" : "perf map", position_.offset(), cause.what())};
    }
    if (event.type != jit_event::kind::end || !log.has_part_after(position_))
        return event;
    position_ = log_position::start_of(position_.part() + 1);
    return {};
}

} // namespace op

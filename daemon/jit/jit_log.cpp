#include "daemon/jit/jit_log.h"

#include "daemon/jit/jit_inlining.h"
#include "daemon/system/file_call.h"
#include "libutil++/base/hash.h"

namespace op {
namespace {

constexpr u64 largest_saved_code = 256 << 10;
constexpr u64 largest_record_of_lines = 2 << 20;

std::string read_jit_file(const jit_file& from, u64 offset, size_t size)
{
    return enter_device(from.file->device()) ? read_at(from.file->fd(), offset, size) : "";
}

/// Text up to `end_mark`, or the first `longest` bytes of it. Most names are short, so it tries a little
/// first.
std::string read_text_until(const jit_file& from, u64 offset, char end_mark, size_t longest)
{
    constexpr size_t usual_length = 256;
    std::string text = read_jit_file(from, offset, std::min(usual_length, longest));
    if (text.find(end_mark) == std::string::npos)
        text = read_jit_file(from, offset, longest);
    text.resize(std::min(text.size(), text.find(end_mark)));
    return text;
}

/// Nothing unless it is of that type.
std::optional<jitdump_record> read_record_head(const jit_file& dump, u64 offset, jitdump_record::kind type)
{
    try {
        const jitdump_record head =
            parse_jitdump_record(read_jit_file(dump, offset, jitdump_record::longest_head));
        return head.type == type ? std::optional(head) : std::nullopt;
    } catch (const error&) { // the file has changed
        return std::nullopt;
    }
}

/// Leaves out the rows that repeat the line before them.
std::vector<jit_line> without_repeated_lines(std::vector<jit_line> rows)
{
    const auto is_repeat = [](const jit_line& a, const jit_line& b) {
        return a.line == b.line && a.file == b.file;
    };
    rows.erase(std::unique(rows.begin(), rows.end(), is_repeat), rows.end());
    return rows;
}

} // namespace

bool jit_file::is_intact() const
{
    return tail.empty() || read_jit_file(*this, size - tail.size(), tail.size()) == tail;
}

void jit_log::append(jit_file file)
{
    part& added = parts_[++last_number_] = {std::move(file)};
    added.clock.note_look(added.seen.writer);
}

void jit_log::inherit(jit_file parents)
{
    // The parent may have written what it had buffered at the fork. The records' times tell which those are.
    const u64 size_at_fork = parents.size;
    struct stat now {};
    if (parents.is_dump && enter_device(parents.file->device()) && fstat(parents.file->fd(), &now) == 0)
        parents.size = std::min(static_cast<u64>(now.st_size), log_position::highest_offset);
    append(std::move(parents));
    parts_.rbegin()->second.size_at_fork = size_at_fork;
}

bool jit_log::follow(jit_file own)
{
    if (has_own_file()) {
        const auto last = std::prev(parts_.end());
        jit_file& before = last->second.seen;
        const bool is_same_map = before.file == own.file && !last->second.is_broken && before.is_intact();
        if (before.is_dump || is_same_map) {
            before = std::move(own);
            last->second.clock.note_look(before.writer);
            return true;
        }
        if (last_number_ + 1 == log_position::highest_part)
            return false;
        if (!own.is_dump)
            parts_.erase(last);
    }
    append(std::move(own));
    return true;
}

bool jit_log::lose_own_file()
{
    return has_own_file() && !std::exchange(parts_.rbegin()->second.is_broken, true);
}

jit_log::part* jit_log::seek(log_position& position)
{
    const auto found = parts_.lower_bound(position.part());
    if (found == parts_.end())
        return nullptr;
    position = std::max(position, log_position::start_of(found->first));
    return &found->second;
}

const jit_log::part* jit_log::part_at(log_position position) const
{
    const auto found = parts_.find(position.part());
    return found == parts_.end() ? nullptr : &found->second;
}

bool jit_log::has_times(const part& file) const
{
    return file.seen.is_dump && samples_have_clock_times_ && file.clock.is_matched();
}

bool jit_log::own_file_has_times() const
{
    return has_own_file() && !parts_.rbegin()->second.is_broken && has_times(parts_.rbegin()->second);
}

bool jit_log::has_unmatched_clock() const
{
    return std::any_of(parts_.begin(), parts_.end(),
                       [](auto& one) { return !one.second.clock.is_matched(); });
}

bool jit_log::has_met_cfi() const
{
    return std::any_of(parts_.begin(), parts_.end(), [](auto& one) { return one.second.has_cfi; });
}

std::optional<std::string> jit_log::read_name(const jit_function& function) const
{
    const part* holder = part_at(function.record);
    if (!holder)
        return std::nullopt;
    const jit_file& from = holder->seen;
    const u64 offset = function.record.offset();
    if (from.is_dump) {
        const std::optional<jitdump_record> head = read_record_head(from, offset, jitdump_record::kind::code);
        if (!head || head->code_size != function.size)
            return std::nullopt;
        const size_t longest = std::min(longest_jit_name, head->size - jitdump_record::name_offset);
        return read_text_until(from, offset + jitdump_record::name_offset, '\0', longest);
    }
    const std::string text = read_text_until(from, offset, '\n', 2 * longest_jit_name);
    const std::optional<perf_map_line> line = parse_perf_map_line(text);
    if (!line || line->start != function.start || hash_bytes(line->name) != function.identity)
        return std::nullopt;
    return std::string(line->name);
}

size_t jit_log::read_details(const jit_function& function, saved_symbol& saved,
                             const std::function<bool(size_t)>& has_room) const
{
    const part* holder = part_at(function.record);
    if (!holder || !holder->header)
        return 0;
    const jit_file& dump = holder->seen;
    const std::string& name = saved.function.name;

    const auto code = read_record_head(dump, function.record.offset(), jitdump_record::kind::code);
    const u64 code_offset = jitdump_record::name_offset + name.size() + 1;
    const bool has_code = code && name.size() < longest_jit_name && code_offset + function.size <= code->size;
    if (has_code && function.size <= largest_saved_code && has_room(static_cast<size_t>(function.size)))
        saved.code =
            read_jit_file(dump, function.record.offset() + code_offset, static_cast<size_t>(function.size));
    const size_t code_read = saved.code.size();
    // A record must have room for the code, so a writer that lacks it leaves zeros there.
    if (saved.code.find_first_not_of('\0') == std::string::npos)
        saved.code = std::string();

    // The record is paid for before it is read, which also bounds the reading.
    const auto lines = read_record_head(dump, function.lines.offset(), jitdump_record::kind::lines);
    if (!lines || lines->size > largest_record_of_lines || !has_room(lines->size))
        return code_read;
    const std::string record = read_jit_file(dump, function.lines.offset(), lines->size);
    const line_evidence evidence{function.size, holder->has_unbiased_lines};
    const lines_and_inlining parts = split_off_inlining(record);
    saved_inlining inlining = parse_inlining(parts.inlining);
    const std::vector<jit_line> rows =
        without_repeated_lines(parse_jitdump_lines(parts.lines, *holder->header, name, evidence));
    constexpr size_t overhead_of_a_string = 16;
    size_t bytes = rows.size() * (sizeof saved.lines[0] + overhead_of_a_string) + inlining.bytes_in_memory();
    for (const jit_line& row : rows)
        bytes += row.file.size();
    if (has_room(bytes - std::min<size_t>(bytes, lines->size))) {
        saved.inlining = std::move(inlining);
        saved.lines.reserve(rows.size());
        for (const jit_line& row : rows)
            saved.lines.emplace_back(row.distance, source_line{std::string(row.file), row.line});
    }
    return code_read + record.size();
}

std::string jit_log::read_unwinding(const jit_function& function) const
{
    constexpr u64 largest_record = 256 << 10;
    const part* holder = part_at(function.record);
    if (!holder || function.unwinding == function.record)
        return {};
    const u64 offset = function.unwinding.offset();
    const auto head = read_record_head(holder->seen, offset, jitdump_record::kind::unwinding);
    return head && head->size <= largest_record ? read_jit_file(holder->seen, offset, head->size) : "";
}

} // namespace op

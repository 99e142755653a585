#include "daemon/jit/jit_writer.h"

#include "libutil++/proc/maps.h"
#include "libutil++/proc/task_stat.h"

namespace op {
namespace {

/// Each line of uid_map is "INSIDE OUTSIDE COUNT". 0 if no user is root there.
uid_t root_in_uid_map(std::string_view map)
{
    while (!map.empty()) {
        std::string_view line = take_line(map);
        if (parse_number(take_word(line)) == 0U)
            return static_cast<uid_t>(parse_number(take_word(line)).value_or(0));
    }
    return 0;
}

/// timens_offsets has a line "monotonic SECONDS NANOSECONDS", whose seconds may be negative.
i64 monotonic_offset_in(std::string_view offsets)
{
    while (!offsets.empty()) {
        std::string_view line = take_line(offsets);
        if (take_word(line) != "monotonic")
            continue;
        const std::string_view seconds = take_word(line);
        const bool is_negative = seconds.starts_with('-');
        const u64 whole = parse_number(seconds.substr(is_negative ? 1 : 0)).value_or(0) * second;
        const u64 fraction = parse_number(take_word(line)).value_or(0);
        return static_cast<i64>(is_negative ? fraction - whole : fraction + whole);
    }
    return 0;
}

} // namespace

void jit_writer::read_start(const system_view& system, i32 pid, i32 task)
{
    if (const std::optional<task_stat> now = parse_task_stat(system.task_text(pid, "stat"))) {
        // CLOCK_MONOTONIC stands still while the machine is suspended, which can only make this too early.
        const i64 monotonic = monotonic_now();
        started_ = boot_time() + now->start_time;
        times_.started = monotonic - (wall_now() - started_);
    }
    times_.namespace_offset = monotonic_offset_in(system.task_text(pid, "timens_offsets"));
    namespace_root_ = root_in_uid_map(system.task_text(task, "uid_map"));
}

void jit_writer::read_users(std::string_view status)
{
    constexpr size_t most_users = 16;
    std::string_view ids = find_field(status, "Uid");
    take_word(ids); // the real user, whom a set-user-ID program does not trust
    const std::optional<u64> effective = parse_number(take_word(ids));
    if (effective && users_.size() < most_users)
        users_.insert(static_cast<uid_t>(*effective));
}

bool jit_writer::may_own(const struct stat& file) const
{
    if (users_.contains(file.st_uid))
        return true;
    // Another user may have linked one of root's files here, or may write to it.
    const bool is_untouched = file.st_nlink <= 1 && (file.st_mode & S_IWOTH) == 0;
    return is_untouched && (file.st_uid == 0 || file.st_uid == namespace_root_);
}

bool jit_writer::is_younger_than(const struct stat& file) const
{
    return nanoseconds(file.st_mtim) < started_ - second;
}

} // namespace op

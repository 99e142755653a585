#include "daemon/import/dates.h"

#include "daemon/import/perf_clock.h"
#include "daemon/run/collector.h"
#include "libutil++/os/process.h"

#include <ctime>

#include <fcntl.h>
#include <sys/sysmacros.h>

namespace op {
namespace {

/// How long perf may take from its last record to its last write: it reads all mapped files for their
/// build-ids.
constexpr i64 longest_finish = 60 * second;

/// --switch-output and --timestamp-filename end the name with the local time of the last write, to a
/// hundredth of a second.
std::optional<i64> time_in_name(std::string_view path)
{
    const std::string stamp(path.substr(path.rfind('.') + 1));
    if (stamp.size() != 16 || stamp.find_first_not_of("0123456789") != std::string::npos)
        return std::nullopt;
    tm fields{};
    const char* const hundredths = strptime(stamp.c_str(), "%Y%m%d%H%M%S", &fields);
    if (hundredths != stamp.c_str() + 14 || fields.tm_year < 70 || fields.tm_year > 200)
        return std::nullopt;
    fields.tm_isdst = -1;
    return i64{mktime(&fields)} * second +
           static_cast<i64>(parse_number(hundredths).value_or(0)) * 10 * millisecond;
}

/// The wall-clock times between which the last record fell, if the recording is of the running boot.
struct window {
    i64 earliest, latest;
};

std::optional<window> end_in_this_boot(const perf_header& header, const recording_survey& survey)
{
    const recording_info here = describe_machine(system_view());
    // Old pipes and unfinished files do not name their machine.
    const bool is_elsewhere =
        !header.machine.host.empty() &&
        (header.machine.host != here.host || header.machine.kernel_release != here.kernel_release);
    const auto now = is_elsewhere ? std::nullopt : read_perf_clock(header.events[0].attr);
    if (!now || now->perf_time < survey.last_time)
        return std::nullopt;
    const auto age = static_cast<i64>(now->perf_time - survey.last_time);
    const i64 drift = age / 10'000; // NTP does not steer perf's clock
    const i64 slept =
        std::max<i64>(wall_now() - boot_time() - monotonic_now(), 0); // nor does that run in a suspend
    const i64 end = now->wall_time - age;
    return window{end - drift - slept, end + drift};
}

/// The start of the running kernel's text; 0 if it is hidden.
u64 running_kernel_start()
{
    const unique_fd file = open_regular("/proc/kallsyms");
    const std::string head = file ? read_at(file.get(), 0, 1 << 16) : "";
    for (std::string_view rest = head; !rest.empty();)
        if (const auto line = parse_kallsyms_line(take_line(rest)); line && line->name == "_text")
            return line->address;
    return 0;
}

/// Whether the recording mapped a file of this machine that was made since the boot, and before that mapping.
bool maps_a_file_of_this_boot(const recording_survey& survey, const window& end)
{
    for (const auto& [path, inodes] : survey.files) {
        struct statx status {};
        if (statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_INO | STATX_BTIME, &status) != 0 ||
            (status.stx_mask & STATX_BTIME) == 0)
            continue;
        const auto mapped = inodes.find(status.stx_ino);
        if (mapped == inodes.end() ||
            mapped->second.device != makedev(status.stx_dev_major, status.stx_dev_minor))
            continue;
        const u64 mapped_time = std::clamp(mapped->second.time, survey.first_time, survey.last_time);
        const i64 mapped_at = end.latest - static_cast<i64>(survey.last_time - mapped_time);
        if (status.stx_btime.tv_sec > boot_time() / second && status.stx_btime.tv_sec <= mapped_at / second)
            return true;
    }
    return false;
}

recording_date guessed(i64 end, std::string_view source)
{
    return {end,
            strf("its dates are a guess, from {}; perf record -k CLOCK_MONOTONIC makes them exact", source)};
}

} // namespace

recording_date date_recording(const perf_file& file, const recording_survey& survey, const std::string& path)
{
    const perf_header& header = file.header();
    const auto named = time_in_name(path);
    const i64 written = named.value_or(file.input().written_at);
    const char* const source = named                   ? "its name, read in this machine's time zone"
                               : file.input().is_piped ? "the time at which the pipe ended"
                                                       : "its modification time";
    if (survey.last_time == 0)
        return {
            written,
            strf("its samples have no times, so all are dated from {}; perf record -T keeps times", source)};
    const perf_event_attr& attr = header.events[0].attr;
    if (header.wall_offset || (attr.use_clockid && attr.clockid == CLOCK_REALTIME))
        return {static_cast<i64>(survey.last_time + static_cast<u64>(header.wall_offset.value_or(0)))};

    const auto end = end_in_this_boot(header, survey);
    if (!end)
        return guessed(written, source);
    const i64 by_boot = std::clamp(written, end->earliest, end->latest);
    const bool was_written_then =
        written >= end->earliest - second && written <= end->latest + longest_finish;
    if (was_written_then || maps_a_file_of_this_boot(survey, *end))
        return {by_boot};
    // With KASLR each boot has its kernel elsewhere. Without it, a file from this boot that was copied looks
    // like one from an earlier boot that was copied, but its modification time is wrong either way.
    const u64 running = running_kernel_start();
    const bool is_other_kernel = running != 0 && survey.kernel_start != 0 && running != survey.kernel_start;
    if (is_other_kernel || written < end->earliest || header.machine.host.empty())
        return guessed(written, source);
    return guessed(by_boot, "this machine's uptime, which holds unless it has been restarted since");
}

} // namespace op

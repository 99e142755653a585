#include "daemon/import/this_boot.h"

#include "daemon/import/perf_clock.h"
#include "daemon/run/collector.h"
#include "libutil++/os/inode_facts.h"
#include "libutil++/os/process.h"
#include "libutil++/symbols/kallsyms.h"

namespace op {
namespace {

bool is_of_another_machine(const recording_info& recorded)
{
    if (recorded.host.empty()) // old pipes and unfinished files do not name their machine
        return false;
    const recording_info here = describe_machine(system_view());
    return recorded.host != here.host || recorded.kernel_release != here.kernel_release;
}

/// CLOCK_BOOTTIME runs on in a suspend, and CLOCK_MONOTONIC does not. It is read first, so that a stall
/// between the two readings does not pass for a suspend.
i64 time_spent_suspended()
{
    timespec since_boot{};
    clock_gettime(CLOCK_BOOTTIME, &since_boot);
    return std::max<i64>(nanoseconds(since_boot) - monotonic_now(), 0);
}

/// The address of the running kernel's _text; 0 if it is hidden.
u64 running_kernel_start()
{
    constexpr size_t bytes_searched = 64 << 10; // only per-CPU variables come before _text
    const unique_fd file = open_regular("/proc/kallsyms");
    const std::string first_lines = file ? read_at(file.get(), 0, bytes_searched) : "";
    for (std::string_view rest = first_lines; !rest.empty();) {
        const auto line = parse_kallsyms_line(take_line(rest));
        if (line && line->name == "_text")
            return line->address;
    }
    return 0;
}

} // namespace

std::optional<end_window> end_in_this_boot(const surveyed_recording& recording)
{
    constexpr i64 age_per_drift = 10'000; // 100 ppm
    const perf_header& header = recording.header();
    if (is_of_another_machine(header.machine))
        return std::nullopt;
    const std::optional<clock_reading> now = read_perf_clock(header.events[0].attr);
    if (!now || now->perf_time < recording.survey.last_time)
        return std::nullopt;
    const auto age = static_cast<i64>(now->perf_time - recording.survey.last_time);
    return end_window{now->wall_time - age, age / age_per_drift, time_spent_suspended()};
}

bool maps_a_file_of_this_boot(const recording_survey& survey, const end_window& end)
{
    const i64 booted_at = boot_time();
    for (const auto& [path, inodes] : survey.mapped_files) {
        const std::optional<inode_facts> file = inode_facts_of(path);
        if (!file || !file->birth_second)
            continue;
        const auto mapping = inodes.find(file->inode);
        const bool is_mapped_file = mapping != inodes.end() && mapping->second.device == file->device;
        if (!is_mapped_file)
            continue;
        const u64 record_time = std::clamp(mapping->second.time, survey.first_time, survey.last_time);
        const i64 mapped_at = end.latest() - static_cast<i64>(survey.last_time - record_time);
        const i64 birth_second = *file->birth_second;
        if (birth_second > booted_at / second && birth_second <= mapped_at / second)
            return true;
    }
    return false;
}

bool has_kernel_of_another_boot(const recording_survey& survey)
{
    const u64 running_start = running_kernel_start();
    return running_start != 0 && survey.kernel_start != 0 && running_start != survey.kernel_start;
}

} // namespace op

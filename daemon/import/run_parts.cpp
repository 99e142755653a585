#include "daemon/import/run_parts.h"

#include "daemon/import/dates.h"
#include "daemon/import/ordered_records.h"
#include "daemon/import/perf_format.h"
#include "daemon/import/running_processes.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

bool is_usable_part(const surveyed_recording& recording)
{
    const perf_header& header = recording.header();
    // With --overwrite, most of what happened between two parts is in neither.
    return header.is_one_part() && !header.has_backward_rings() && recording.survey.first_time != 0;
}

/// False if the machine was restarted between the two.
bool may_be_of_one_boot(const surveyed_recording& one, const surveyed_recording& other)
{
    const bool has_kaslr_moved_kernel = one.survey.kernel_start != other.survey.kernel_start;
    const i64 one_written = time_of_last_write(one.file.input());
    const i64 other_written = time_of_last_write(other.file.input());
    const auto time_between_writes = static_cast<u64>(std::abs(one_written - other_written));
    // The records' clock counts from the boot.
    const u64 uptime_at_second_write = (one_written > other_written ? one : other).survey.last_time;
    return !has_kaslr_moved_kernel && time_between_writes < uptime_at_second_write;
}

/// The kernel never gives out an event's id twice in one boot, and perf keeps its events open for the whole
/// run.
bool are_of_one_run(const surveyed_recording& one, const surveyed_recording& other)
{
    const perf_header& header = one.header();
    const perf_header& other_header = other.header();
    const bool has_same_events =
        !header.event_of_id.empty() && header.event_of_id == other_header.event_of_id;
    return has_same_events && header.machine.host == other_header.machine.host &&
           header.command_line == other_header.command_line && may_be_of_one_boot(one, other);
}

/// Parts have no numbers, but one that is missing leaves a gap in time. A gap is harmless if it is much
/// shorter than a part, not counting the time in which the perf rings were full.
bool leaves_room_for_a_part(const recording_survey& earlier, const recording_survey& later)
{
    constexpr double longest_harmless_gap = second;
    if (later.first_time <= earlier.last_time)
        return false;
    const auto gap = static_cast<double>(later.first_time - earlier.last_time);
    const auto part_length = static_cast<double>(earlier.last_time - earlier.first_time);
    const auto samples = static_cast<double>(earlier.samples());
    const double rings_full_for =
        samples != 0 ? static_cast<double>(later.lost_at_start) * part_length / samples : 0;
    return gap - rings_full_for > std::min(part_length / 2, longest_harmless_gap);
}

/// Whether a part lies between the two in their folder, and was not given. The names of parts differ only in
/// their timestamps, so they sort by time.
bool skips_a_file(const surveyed_recording& earlier, const surveyed_recording& later,
                  const std::set<std::string>& given_paths)
{
    const std::string first = absolute_path(earlier.path());
    const std::string last = absolute_path(later.path());
    const std::string parent = folder_of(first);
    if (parent != folder_of(last) || !time_in_name(first) || !time_in_name(last))
        return false;
    const strings names = list_folder(parent + "/");
    return std::any_of(names.begin(), names.end(), [&](const std::string& name) {
        const std::string path = strf("{}/{}", parent, name);
        return path > first && path < last && time_in_name(path) && !given_paths.contains(path);
    });
}

/// The bytes of a record, made independent of the build-ids in its own recording's header.
std::string self_contained(const surveyed_recording& recording, const record& original)
{
    const bool is_mapping = perf_format::is_mapping(original);
    return record_with_build_id(original,
                                is_mapping ? certain_build_id(recording, parse_mapping(original)) : "");
}

void carry_over(surveyed_recording& earlier, surveyed_recording& later)
{
    // perf drains its rings one after the other, so the two parts may overlap in time. Records from the
    // overlap keep their times, and are sorted in among the later part's samples.
    running_processes at_start(earlier);
    strings overlap;
    read_in_order(earlier, wanted_records::without_samples, [&](const record& next, u64 time) {
        if (time < later.survey.first_time)
            at_start.add(next);
        else if (running_processes::follows(next))
            overlap.push_back(self_contained(earlier, next));
    });

    strings carried = at_start.synthesize_records();
    carried.insert(carried.end(), overlap.begin(), overlap.end());
    for (const std::string& bytes : carried)
        if (const record next = record::from(bytes); perf_format::is_mapping(next))
            later.survey.add_mapped_file(parse_mapping(next), later.header().time_of(next));
    strings& opening = later.survey.opening_records;
    opening.insert(opening.begin(), carried.begin(), carried.end());
}

} // namespace

void carry_processes_across_parts(std::vector<surveyed_recording>& recordings)
{
    std::set<std::string> given_paths;
    std::multimap<u64, surveyed_recording*> parts_by_start;
    for (surveyed_recording& recording : recordings) {
        given_paths.insert(absolute_path(recording.path()));
        if (is_usable_part(recording))
            parts_by_start.emplace(recording.survey.first_time, &recording);
    }
    std::vector<surveyed_recording*> latest_parts; // one for each run
    for (const auto& entry : parts_by_start) {
        surveyed_recording& part = *entry.second;
        const auto run =
            std::find_if(latest_parts.begin(), latest_parts.end(),
                         [&](surveyed_recording* latest) { return are_of_one_run(*latest, part); });
        if (run == latest_parts.end()) {
            latest_parts.push_back(&part);
            continue;
        }
        surveyed_recording& before = **run;
        // In a part that is missing, a process may have run exec or loaded another library.
        const bool follows_directly = !before.file.is_unfinished() &&
                                      !leaves_room_for_a_part(before.survey, part.survey) &&
                                      !skips_a_file(before, part, given_paths);
        if (follows_directly)
            naming_the_input(before.path(), [&] { carry_over(before, part); });
        *run = &part;
    }
}

} // namespace op

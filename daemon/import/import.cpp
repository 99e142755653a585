#include "daemon/import/import.h"

#include "daemon/import/dates.h"
#include "daemon/import/omissions.h"
#include "daemon/import/replay.h"
#include "libop/legacy/odb.h"
#include "libop/session/session_dir.h"
#include "libutil++/os/output.h"
#include "libutil++/os/process.h"

#include <unistd.h>

namespace op {
namespace {

constexpr const char* import_draft = ".import";

struct surveyed_recording {
    std::string path;
    perf_file file;
    recording_survey survey;

    explicit surveyed_recording(const std::string& input)
        : path(input), file(open_perf_input(input)), survey(survey_recording(file))
    {
    }
};

const char* why_no_samples(const surveyed_recording& recording)
{
    const std::vector<recorded_event>& events = recording.file.header().events;
    if (recording.survey.samples_of_unknown_events != 0)
        return "it is damaged: its samples are of events that it does not describe";
    if (recording.file.is_unfinished())
        return "it holds no samples, since perf was stopped before it wrote any; end perf record with Ctrl-C";
    if (std::all_of(events.begin(), events.end(),
                    [](auto& e) { return e.attr.sample_period == 0 || e.is_dummy(); }))
        return "it holds no samples, since none of its events takes any; record another event, without "
               "--no-samples";
    return "it holds no samples; record for longer, or at a higher rate";
}

/// Returns what the user must be told.
strings add_to_draft(surveyed_recording& recording, const import_request& request,
                     const kernel_symbols* given_symbols, const folder& samples)
{
    const recording_date date = date_recording(recording.file, recording.survey, recording.path);
    strings notes =
        replay_recording(recording.file, recording.survey,
                         {request, given_symbols, date.end, [&] { return samples.make(import_draft); }});
    for (std::string& sentence : describe_omissions(recording.file.header(), recording.survey, request))
        notes.push_back(std::move(sentence));
    if (!date.doubt.empty())
        notes.push_back(date.doubt);
    if (recording.file.is_unfinished())
        notes.push_back(strf("it is unfinished, as when perf is killed; {} samples were salvaged, and the "
                             "last ones are missing",
                             recording.survey.samples()));
    return notes;
}

std::vector<surveyed_recording> survey_inputs(const strings& paths)
{
    std::vector<surveyed_recording> recordings;
    std::set<std::string> seen;
    for (const std::string& path : paths) {
        if (!seen.insert(absolute_path(path)).second)
            fail_usage("{} is given twice; give each recording once", path);
        naming_the_input(path, [&] { recordings.emplace_back(path); });
    }
    // A part of a run may well be empty.
    const auto is_empty = [](const surveyed_recording& one) { return one.survey.samples() == 0; };
    if (std::all_of(recordings.begin(), recordings.end(), is_empty))
        fail("cannot import {}: {}", recordings[0].path, why_no_samples(recordings[0]));
    return recordings;
}

} // namespace

void import_perf_data(const import_request& request)
{
    raise_descriptor_limit();
    if (!request.root.empty() && !is_folder(request.root))
        fail("--root: {} is not a folder; give the top of the recording machine's file system", request.root);
    const auto given_symbols =
        request.kallsyms.empty() ? nullptr : std::make_unique<kernel_symbols>(request.kallsyms);
    std::vector<surveyed_recording> recordings = survey_inputs(request.inputs);
    // A recording that was private stays so.
    const bool is_public = std::all_of(recordings.begin(), recordings.end(),
                                       [](auto& one) { return one.file.input().is_public; });
    const bool is_new_folder = !path_exists(request.session_dir);
    std::optional<session_dir> place;
    place.emplace(request.session_dir, access_policy{is_public ? 0644U : 0600U});
    place->samples().remove(import_draft);
    std::map<std::string, strings> paths_by_note;
    try {
        for (surveyed_recording& one : recordings) {
            const auto add = [&] {
                return add_to_draft(one, request, given_symbols.get(), place->samples());
            };
            for (const std::string& note :
                 one.survey.samples() != 0 ? naming_the_input(one.path, add) : strings{"it holds no samples"})
                paths_by_note[note].push_back(one.path == "-" ? "standard input" : one.path);
        }
    } catch (const error&) {
        place->samples().remove(import_draft);
        if (is_new_folder) {
            place->top().remove("samples");
            place.reset();
            rmdir(request.session_dir.c_str());
        }
        throw;
    }
    place->rotate();
    place->samples().rename(import_draft, "current");
    place->samples().sync();
    for (const auto& [note, paths] : paths_by_note)
        warn(
            strf("{}{}: {}", paths[0], paths.size() > 1 ? strf(" and {} more", paths.size() - 1) : "", note));
}

bool convert_sample_file(const std::string& input, const std::string& output_path, bool force)
{
    const odb_file file = naming_the_input(input, [&] {
        const unique_fd fd = open_regular(input);
        if (!fd)
            fail("{}", errno_text());
        return decode_odb(read_all(fd.get(), "it", 1 << 30));
    });
    if (file.has_local_layout && !force)
        return false;
    output out(output_path);
    out.write(encode_odb(file));
    out.flush();
    return true;
}

} // namespace op

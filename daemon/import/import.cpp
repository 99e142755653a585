#include "daemon/import/import.h"

#include "daemon/import/dates.h"
#include "daemon/import/omissions.h"
#include "daemon/import/replay.h"
#include "daemon/import/run_parts.h"
#include "libop/legacy/odb.h"
#include "libop/session/session_dir.h"
#include "libutil++/os/output.h"
#include "libutil++/os/process.h"

#include <unistd.h>

namespace op {
namespace {

/// The session is built under this name, and becomes "current" only when all recordings are in it.
constexpr const char* import_draft = ".import";

/// The warnings of an import. One that applies to many recordings, such as the parts of a run, is shown once.
class import_warnings {
public:
    void add(const surveyed_recording& recording, const strings& sentences)
    {
        const std::string name =
            recording.path() == standard_input_path ? "standard input" : recording.path();
        for (const std::string& sentence : sentences)
            recordings_by_sentence_[sentence].push_back(name);
    }
    void show() const
    {
        for (const auto& [sentence, names] : recordings_by_sentence_) {
            const std::string others = names.size() > 1 ? strf(" and {} more", names.size() - 1) : "";
            warn(strf("{}{}: {}", names[0], others, sentence));
        }
    }

private:
    std::map<std::string, strings> recordings_by_sentence_;
};

const char* why_no_samples(const surveyed_recording& recording)
{
    const std::vector<recorded_event>& events = recording.header().events;
    const auto takes_samples = [](const recorded_event& one) {
        return one.attr.sample_period != 0 && !one.is_dummy();
    };
    if (recording.survey.samples_of_unknown_events != 0)
        return "it is damaged: its samples are of events that it does not describe";
    if (recording.file.is_unfinished())
        return "it holds no samples, since perf was stopped before it wrote any; end perf record with Ctrl-C";
    if (std::none_of(events.begin(), events.end(), takes_samples))
        return "it holds no samples, since none of its events takes any; record another event, without "
               "--no-samples";
    return "it holds no samples; record for longer, or at a higher rate";
}

std::vector<surveyed_recording> survey_inputs(const strings& paths)
{
    std::vector<surveyed_recording> recordings;
    std::set<std::string> seen;
    for (const std::string& path : paths) {
        const bool is_new = seen.insert(absolute_path(path)).second;
        if (!is_new)
            fail_usage("{} is given twice; give each recording once", path);
        naming_the_input(path, [&] { recordings.emplace_back(path); });
    }
    // Some parts of a run may well be empty, but not all.
    const auto is_empty = [](const surveyed_recording& one) { return one.survey.samples() == 0; };
    if (std::all_of(recordings.begin(), recordings.end(), is_empty))
        fail("cannot import {}: {}", recordings[0].path(), why_no_samples(recordings[0]));
    return recordings;
}

/// If any recording is private, so is the session.
access_policy access_for(const std::vector<surveyed_recording>& recordings)
{
    constexpr mode_t readable_by_all = 0644, readable_by_owner = 0600;
    const auto is_public = [](const surveyed_recording& one) { return one.file.input().is_public; };
    return {std::all_of(recordings.begin(), recordings.end(), is_public) ? readable_by_all
                                                                         : readable_by_owner};
}

void add_to_draft(surveyed_recording& recording, const import_request& request, kallsyms_files& kallsyms,
                  const folder& samples, import_warnings& warnings)
{
    if (recording.survey.samples() == 0) {
        warnings.add(recording, {"it holds no samples"});
        return;
    }
    const recording_date date = date_recording(recording);
    const replay_plan plan{request, kallsyms, date.end, [&] { return samples.make(import_draft); }};
    warnings.add(recording, replay_recording(recording, plan));
    warnings.add(recording, describe_omissions(recording, request));
    if (date.doubt)
        warnings.add(recording, {*date.doubt});
}

} // namespace

void import_perf_data(const import_request& request)
{
    raise_descriptor_limit();
    if (!request.root.empty() && !is_folder(request.root))
        fail("--root: {} is not a folder; give the top of the recording machine's file system", request.root);
    kallsyms_files kallsyms;
    if (!request.kallsyms.empty())
        kallsyms.read(request.kallsyms); // a bad one is refused before the recordings are read
    std::vector<surveyed_recording> recordings = survey_inputs(request.inputs);
    carry_processes_across_parts(recordings);

    const bool is_new_folder = !path_exists(request.session_dir);
    std::optional<session_dir> target(std::in_place, request.session_dir, access_for(recordings));
    target->check_that_it_can_rotate();
    target->discard(import_draft); // of an import that was killed
    import_warnings warnings;
    try {
        for (surveyed_recording& recording : recordings)
            naming_the_input(recording.path(), [&] {
                add_to_draft(recording, request, kallsyms, target->samples(), warnings);
            });
    } catch (const error&) {
        target->samples().remove(import_draft);
        if (is_new_folder) {
            target->top().remove("samples");
            target.reset(); // which removes its lock file
            rmdir(request.session_dir.c_str());
        }
        throw;
    }
    target->rotate();
    target->samples().rename(import_draft, "current");
    target->samples().sync();
    warnings.show();
}

bool convert_sample_file(const std::string& input_path, const std::string& output_path, bool force)
{
    const odb_file file = naming_the_input(input_path, [&] { return read_odb(input_path); });
    if (file.has_local_layout && !force)
        return false;
    output out(output_path);
    out.write(encode_odb(file));
    out.flush();
    return true;
}

} // namespace op

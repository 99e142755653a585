#include "libpp/commands/report_source.h"

#include "libop/session/remembered_places.h"
#include "libop/session/session_dir.h"
#include "libpp/commands/label_advice.h"
#include "libpp/commands/why_empty.h"
#include "libpp/profile/build_profile.h"
#include "libpp/profile/warnings.h"
#include "libpp/select/sessions.h"
#include "libpp/select/timeline.h"
#include "libpp/select/times.h"
#include "libutil++/base/error.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

std::string session_dir_of(const report_request& request)
{
    return request.session_dir.empty() ? default_session_dir() : request.session_dir;
}

/// What the command line gives comes first.
void add_remembered_places(const std::string& session, search_places& places)
{
    const remembered_places remembered = read_remembered_places(session);
    const auto is_there = [&](const std::string& path, const char* flag) {
        if (!is_folder(path))
            warn(strf("{} was recorded with {}={}, which is not a folder now; give that flag here", session,
                      flag, path));
        return is_folder(path);
    };
    if (places.root.empty() && !remembered.root.empty() && is_there(remembered.root, "--root"))
        places.root = remembered.root;
    const bool has_others = !places.image_path.empty();
    for (const std::string& path : remembered.image_path) {
        const bool is_usable = has_others ? is_folder(path) : is_there(path, "--image-path");
        if (is_usable && std::ranges::count(places.image_path, path) == 0)
            places.image_path.push_back(path);
    }
}

} // namespace

search_places places_for(const report_request& request, const specification& spec, const strings& sessions)
{
    for (const std::string& place : request.image_path)
        if (!is_folder(place))
            warn(strf("--image-path: {} is not a folder, and is passed over", place));
    if (!request.root.empty() && !is_folder(request.root))
        fail("--root: {} is not a folder; give the top of the target's file system", request.root);

    search_places places{{}, request.root, request.image_path, sessions};
    for (const std::string& session : sessions)
        add_remembered_places(session, places);
    for (const std::string& archive : spec.archives)
        places.archives.push_back(absolute_path(tree_of_archive(archive)));
    for (const std::string& word : spec.words)
        if (path_exists(word) && !is_folder(word))
            places.named_files.push_back(absolute_path(word));
    return places;
}

report_source::report_source(const report_request& request, specification spec)
    : request_(request), spec_(std::move(spec)),
      range_(
          narrowed_by_terms(parse_time_range(request.since, request.until, wall_now()), spec_, wall_now())),
      sessions_(spec_.fleet.empty() ? find_sessions(spec_, session_dir_of(request)) : strings()),
      opener_(places_for(request, spec_, sessions_))
{
    raise_descriptor_limit();
    if (!spec_.fleet.empty())
        fleet_ = std::make_unique<fleet_source>(spec_, range_);
}

std::vector<time_span> report_source::intervals(strings* damage) const
{
    if (fleet_)
        return fleet_->intervals();
    std::vector<time_span> all;
    for (const std::string& path : sessions_) {
        if (holds_oprofile_session(path))
            continue;
        const std::vector<time_span> spans = list_intervals(path, range_, damage);
        all.insert(all.end(), spans.begin(), spans.end());
    }
    // One session's intervals stay in the order of recording, even where its clock was set back.
    if (sessions_.size() > 1)
        std::ranges::stable_sort(all, {},
                                 [](const time_span& span) { return span.start + span.length() / 2; });
    return all;
}

std::vector<time_span> report_source::timeline() const
{
    if (fleet_)
        return fleet_->timeline();
    std::vector<time_span> slices;
    for (const std::string& path : sessions_)
        if (!holds_oprofile_session(path))
            std::ranges::copy(list_slices(path, range_), std::back_inserter(slices));
    return timeline_of(std::move(slices));
}

session_contents report_source::contents_of(const strings& sessions, read_request part) const
{
    part.range = range_;
    part.with_stacks = request_.options.stacks;
    part.counts_time_of = [&](const recording_info& info) {
        return spec_.selects_device(complete_labels({}, info));
    };
    return read_sessions(sessions, part);
}

profile report_source::read(read_request part)
{
    const bool is_one_of_a_series = !part.only.empty();
    profile sampled =
        build_profile(fleet_ ? fleet_->read(part, request_.options) : contents_of(sessions_, std::move(part)),
                      spec_, request_.options, opener_);
    for (std::string& text : label_warnings(sampled, spec_, request_.options))
        sampled.data.warnings.push_back(is_one_of_a_series ? "in this period, " + text : std::move(text));
    if (request_.verbose)
        tell_what_was_read(sampled);
    return sampled;
}

profile report_source::read_some(read_request part)
{
    profile sampled = read(std::move(part));
    // For a session without any samples, the error names the cure.
    const bool has_samples = sampled.data.samples.total() != 0 || !range_.is_everything();
    for (const std::string& session : has_samples ? sessions_ : strings())
        mention_unwritten_samples(session, range_);
    if (sum_of(sampled.totals).count == 0) {
        warn_about_losses(sampled);
        if (fleet_ && sampled.data.samples.total() == 0)
            fail("{}", fleet_->why_empty());
        fail("{}", why_empty(sampled, spec_, range_, fleet_ ? strings{name()} : sessions_));
    }
    const bool uses_default_folder = request_.session_dir.empty() && spec_.archives.empty() && !fleet_;
    if (uses_default_folder) { // OProfile's words, which have no program name before them
        const std::string line =
            strf("Using {}/samples/ for samples directory.\n", printable(default_session_dir()));
        std::fputs(line.c_str(), stderr);
    }
    return sampled;
}

std::vector<source_part> report_source::parts() const
{
    std::vector<source_part> found;
    for (const std::string& path : sessions_)
        found.push_back({path});
    for (const u64 group : fleet_ ? fleet_->device_groups() : std::vector<u64>())
        found.push_back({strf("device group {}", found.size() + 1), group});
    return found;
}

profile report_source::read_one(const source_part& part)
{
    return build_profile(fleet_ ? fleet_->read({}, request_.options, part.device_group)
                                : contents_of({part.name}, {}),
                         spec_, request_.options, opener_);
}

void report_source::tell_what_was_read(const profile& sampled) const
{
    for (const std::string& path : sessions_)
        warn("read the session " + path);
    for (const binary& one : sampled.binaries) {
        if (!one.opened)
            continue;
        const std::string& origin = one.opened->symbols_from;
        warn(strf("{}: symbols from {}", one.path, origin.empty() ? "nowhere" : origin));
    }
}

} // namespace op

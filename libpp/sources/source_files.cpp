#include "libpp/sources/source_files.h"

#include "libutil++/debug/debuginfod.h"
#include "libutil++/debug/source_path.h"

namespace op {
namespace {

source_evidence evidence_from_records(const profile& sampled, const sampled_source& source)
{
    return {.record = source.record,
            .binary_path = sampled.binaries[source.binary].path,
            .binary_mtime = sampled.image_of(source.binary).mtime,
            .is_script = sampled.binaries[source.binary].kind == image_kind::interpreted};
}

} // namespace

source_finder::source_finder(const profile& sampled, source_search search)
    : profile_(sampled), search_(std::move(search))
{
    std::vector<source_evidence> by_number;
    for (const sampled_source& source : sampled.source_files)
        by_number.push_back(evidence_from_records(sampled, source));
    for (const site& address : sampled.sites) {
        for (const site_frame& level : address.frames) {
            if (level.source == no_index)
                continue;
            u32& last_line = by_number[level.source].last_sampled_line;
            last_line = std::max(last_line, level.where.line);
        }
    }
    for (const function& declared : sampled.functions)
        if (declared.declared_in != no_index && declared.inlined_into == no_index)
            by_number[declared.declared_in].functions.push_back(&declared);
    for (u32 number = 0; number < by_number.size(); ++number)
        evidence_[sampled.source_files[number]] = std::move(by_number[number]);
}

/// An assembly listing also asks for files that have no samples, and so are not among the profile's.
const source_evidence& source_finder::evidence_for(const sampled_source& source)
{
    return evidence_.try_emplace(source, evidence_from_records(profile_, source)).first->second;
}

/// Null if there is no such source file. All paths to one file give the same object.
const source_file* source_finder::load(const std::string& path)
{
    unique_fd fd = open_regular(path);
    if (!fd)
        return nullptr;
    const std::string real_path = absolute_path(path);
    const auto [entry, is_new] = loaded_.try_emplace(real_path);
    std::optional<source_file>& file = entry->second;
    if (is_new)
        file = read_source({std::move(fd), real_path});
    return file ? &*file : nullptr;
}

const source_file* source_finder::fetch_from_server(const sampled_source& source)
{
    if (!source.shown.starts_with('/')) // debuginfod knows sources by their absolute paths
        return nullptr;
    const std::string& build_id = profile_.image_of(source.binary).content.build_id;
    std::optional<source_file> file =
        read_source(fetch_source_from_debuginfod(build_id, without_dots(source.record.path)));
    if (!file)
        return nullptr;
    if (!source.record.md5.empty() && !has_checksum(*file, source.record.md5))
        return nullptr;
    file->path = source.shown;
    return &fetched_.try_emplace(source, std::move(*file)).first->second;
}

/// An archive may hold a file both at its own place and at the recorded path. The latter is the one to show.
const source_file* source_finder::prefer_mirrored_copy(const source_file* file, const sampled_source& source)
{
    for (const std::string& root : search_.roots) {
        if (!file->path.starts_with(root + "/"))
            continue;
        const source_file* mirrored = load(root + mirrored_place(source));
        if (mirrored && mirrored->text == file->text)
            return mirrored;
    }
    return file;
}

/// The best file for this source, without regard to what other sources claim.
source_match source_finder::search_alone(const sampled_source& source)
{
    const source_evidence& evidence = evidence_for(source);
    std::vector<source_candidate> candidates;
    u32 last_rank_to_try = UINT32_MAX;
    for (const source_place& place : places_of_source(profile_, source, search_)) {
        if (place.rank > last_rank_to_try)
            break;
        const source_file* file = load(place.path);
        const auto is_this_file = [&](const source_candidate& earlier) { return earlier.file == file; };
        if (!file || std::any_of(candidates.begin(), candidates.end(), is_this_file))
            continue;
        candidates.push_back(examine_source(evidence, *file, place));
        if (candidates.back().has_changed)
            continue;
        if (evidence.has_md5())
            return {.file = file};
        if (place.kind == place_kind::stated) // only a file of the same rank can still rival it
            last_rank_to_try = place.rank;
    }

    source_match match = choose_source(evidence, candidates);
    const bool server_may_do_better = !match.file || match.doubt == source_doubt::changed;
    const source_file* served = server_may_do_better ? fetch_from_server(source) : nullptr;
    if (served)
        return {.file = served};
    return match;
}

/// Whether the file is a good match for another source with the same base name, such as another "util.c".
bool source_finder::belongs_to_namesake(const sampled_source& source, const source_file* file)
{
    for (const sampled_source& other : profile_.source_files) {
        if (other == source || base_name(other.shown) != base_name(source.shown))
            continue;
        const source_match match = search_alone(other);
        if (match.file && match.file->text == file->text && !match.is_contradicted())
            return true;
    }
    return false;
}

/// Two units that were compiled in different folders may have recorded the same relative path. Without an
/// MD5, nothing tells which of them a file at that path belongs to.
bool source_finder::serves_another_unit(const sampled_source& source, const source_file* file)
{
    const bool is_identified = !source.record.md5.empty() || source.shown.starts_with('/');
    if (is_identified || !source.record.unit)
        return false;
    for (const sampled_source& other : profile_.source_files) {
        const bool is_other_unit_with_this_path =
            other != source && other.record.unit && other.shown == source.shown;
        if (!is_other_unit_with_this_path)
            continue;
        const source_match match = search_alone(other);
        if (match.file == file && !match.is_contradicted())
            return true;
    }
    return false;
}

bool source_finder::is_under_a_root(const source_file& file) const
{
    return std::any_of(search_.roots.begin(), search_.roots.end(),
                       [&](const std::string& root) { return file.path.starts_with(root + "/"); });
}

const source_match& source_finder::find(const sampled_source& source)
{
    const auto [entry, is_new] = matches_.try_emplace(source);
    source_match& match = entry->second;
    if (!is_new)
        return match;

    match = search_alone(source);
    if (match.is_contradicted() && belongs_to_namesake(source, match.file))
        match = {.other = match.file->path};
    if (!match.file)
        return match;
    const bool is_plausible = match.doubt == source_doubt::none || match.doubt == source_doubt::part_of_path;
    if (is_plausible && serves_another_unit(source, match.file))
        match.doubt = source_doubt::used_twice;
    match.file = prefer_mirrored_copy(match.file, source);
    return match;
}

} // namespace op

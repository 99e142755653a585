#include "libpp/sources/source_doubts.h"

#include "libpp/profile/amounts.h"
#include "libutil++/base/error.h"

#include <set>

namespace op {
namespace {

/// The flags that turn the recorded path into the path that was found. For "/build/src/a.c" and
/// "/home/x/src/a.c" they are "--search-dirs=/home/x --base-dirs=/build".
std::string flags_that_lead_to(std::string_view recorded, std::string_view found)
{
    const bool is_absolute = recorded.starts_with('/');
    while (!recorded.empty() && base_name(recorded) == base_name(found)) {
        const size_t name_and_slash = base_name(recorded).size() + 1;
        recorded.remove_suffix(std::min(name_and_slash, recorded.size()));
        found.remove_suffix(std::min(name_and_slash, found.size()));
    }
    std::string flags = strf("--search-dirs={}", found.empty() ? "/" : found);
    if (is_absolute || !recorded.empty())
        flags += strf(" --base-dirs={}", recorded.empty() ? "/" : recorded);
    return flags;
}

std::string describe_doubt(const binary& program, const sampled_source& source, const source_match& match)
{
    if (match.doubt == source_doubt::changed && program.kind == image_kind::interpreted)
        return strf(
            "{} has changed since its process started, so its lines may be off; give the file that ran with "
            "--search-dirs",
            match.file->path);
    if (match.doubt == source_doubt::changed)
        return strf("{} has changed since {} was built{}, so its lines may be off; give the sources of that "
                    "build with --search-dirs",
                    match.file->path, program.path,
                    source.record.md5.empty() ? "" : " (its checksum differs)");
    const std::string guess =
        strf("{} is only a guess for {} of {}", match.file->path, source.shown, program.name);
    constexpr const char* cure = "to be sure, build with paths that differ, or with clang's DWARF 5";
    if (match.doubt == source_doubt::has_rival)
        return strf("{}: {} has that path too, and the DWARF has no checksum; {}", guess, match.other, cure);
    if (match.doubt == source_doubt::used_twice)
        return strf("{}: several units were compiled from that path, and the DWARF has no checksum; {}",
                    guess, cure);
    if (match.doubt == source_doubt::lacks_functions)
        return strf("{}: the sampled functions are not named on their lines; if it is the wrong file, give "
                    "that binary's tree with --search-dirs",
                    guess);
    return guess + ": only a part of the path matches, and the DWARF has no checksum";
}

std::set<std::string> paths_not_found(const source_finder& finder)
{
    std::set<std::string> paths;
    for (const auto& [source, match] : finder.matches())
        if (!match.file)
            paths.insert(source.shown);
    return paths;
}

std::map<sampled_source, tallies> samples_by_sampled_source(const profile& sampled)
{
    std::map<sampled_source, tallies> samples;
    for (const symbol_row& row : sampled.rows) {
        for (const address_row& address : row.addresses) {
            const u32 source = sampled.sites[address.site].frames[0].source;
            if (source != no_index)
                add_to(samples[sampled.source_files[source]], address.counts);
        }
    }
    return samples;
}

/// The source's path, and the file that was refused for it, if one was.
std::string describe_missing_source(const binary& program, const sampled_source& source,
                                    const source_match& match)
{
    if (match.other.empty())
        return source.shown;
    const char* why_refused =
        source.record.md5.empty() ? "is another file of that name" : "has another checksum";
    return strf("{} of {} ({} {})", source.shown, program.name, match.other, why_refused);
}

std::string describe_hottest_missing_source(const source_finder& finder)
{
    const profile& sampled = finder.searched_profile();
    std::map<sampled_source, tallies> samples = samples_by_sampled_source(sampled);
    std::optional<double> largest_share;
    std::string hottest;
    for (const auto& [source, match] : finder.matches()) {
        const double share = describe_amount(sampled, samples[source]).percent;
        const bool is_hotter = !largest_share || share > *largest_share;
        if (match.file || !is_hotter)
            continue;
        largest_share = share;
        hottest = describe_missing_source(sampled.binaries[source.binary], source, match);
    }
    return hottest;
}

} // namespace

void warn_about_doubts(const source_finder& finder, bool has_base_dirs)
{
    std::set<std::pair<const source_file*, source_doubt>> told;
    strings found_by_tail; // a tree that has moved has many of these, so they share one line
    for (const auto& [source, match] : finder.matches()) {
        if (match.doubt == source_doubt::none)
            continue;
        const bool is_new = told.emplace(match.file, match.doubt).second;
        if (!is_new)
            continue;
        std::string text = describe_doubt(finder.searched_profile().binaries[source.binary], source, match);
        if (match.doubt != source_doubt::part_of_path) {
            warn(text);
            continue;
        }
        // A guess in an archive was made where the archive was packed, and cannot be confirmed here.
        if (has_base_dirs && !finder.is_under_a_root(*match.file))
            text += "; if it is right, confirm it with " + flags_that_lead_to(source.shown, match.file->path);
        found_by_tail.push_back(std::move(text));
    }
    if (found_by_tail.size() == 1)
        warn(found_by_tail.front());
    else if (found_by_tail.size() > 1)
        warn(strf("{} source files were guessed; {}", found_by_tail.size(), found_by_tail.front()));
}

std::string describe_missing_sources(const source_finder& finder, const tallies& samples)
{
    const size_t count = paths_not_found(finder).size();
    std::string subject = strf("{} source {}", count, count == 1 ? "file" : "files");
    if (!samples.empty())
        subject =
            strf("{} are in {} that", describe_amount(finder.searched_profile(), samples).text, subject);
    return strf("{} {} not found, such as {}; add the folder that such a path starts from with --search-dirs",
                subject, count == 1 ? "was" : "were", describe_hottest_missing_source(finder));
}

void warn_about_missing_sources(const source_finder& finder)
{
    if (!paths_not_found(finder).empty())
        warn(describe_missing_sources(finder));
}

} // namespace op

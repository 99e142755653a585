#include "libpp/sources/source_doubts.h"

#include "libutil++/base/error.h"

#include <set>

namespace op {
namespace {

/// The options that lead from the recorded path straight to the file.
std::string options_for(std::string_view recorded, std::string_view found)
{
    const bool is_absolute = recorded.starts_with('/');
    while (!recorded.empty() && base_name(recorded) == base_name(found)) {
        const size_t size = base_name(recorded).size() + 1;
        recorded.remove_suffix(std::min(size, recorded.size()));
        found.remove_suffix(std::min(size, found.size()));
    }
    if (recorded.empty() && is_absolute)
        recorded = "/";
    return strf("--search-dirs={}{}", found.empty() ? "/" : found,
                recorded.empty() ? "" : strf(" --base-dirs={}", recorded));
}

std::string describe_doubt(const binary& b, const sampled_source& source, const source_match& match)
{
    if (match.doubt == source_doubt::changed)
        return strf("{} has changed since {} was built{}, so its lines may be off; give the sources of that "
                    "build with --search-dirs",
                    match.file->path, b.path, source.record.md5.empty() ? "" : " (its checksum differs)");
    const std::string guess = strf("{} is only a guess for {} of {}", match.file->path, source.shown, b.name);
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

} // namespace

void warn_about_doubts(const source_finder& finder, bool has_base_dirs)
{
    std::set<std::pair<const source_file*, source_doubt>> told;
    std::string first_partial;
    size_t partial = 0; // a tree that has moved would otherwise give a line for each file
    for (const auto& [source, match] : finder.matches()) {
        if (match.doubt == source_doubt::none || !told.emplace(match.file, match.doubt).second)
            continue;
        const std::string text =
            describe_doubt(finder.searched_profile().binaries[source.binary], source, match);
        if (match.doubt != source_doubt::part_of_path)
            warn(text);
        else if (partial++ ==
                 0) // an archive's guess was made where it was packed, and cannot be confirmed here
            first_partial = has_base_dirs && !finder.is_under_a_root(*match.file)
                                ? strf("{}; if it is right, confirm it with {}", text,
                                       options_for(source.shown, match.file->path))
                                : text;
    }
    if (partial != 0)
        warn(partial == 1 ? first_partial : strf("{} source files were guessed; {}", partial, first_partial));
}

std::string missing_sources::advice() const
{
    return strf("{} source file{} not found, such as {}; {}", count, count == 1 ? " was" : "s were", example,
                cure);
}

missing_sources sources_not_found(const source_finder& finder)
{
    const profile& p = finder.searched_profile();
    std::map<sampled_source, u64> samples;
    for (const symbol_row& row : p.rows)
        for (const address_row& address : row.addresses)
            if (const u32 number = p.sites[address.site].frames[0].source; number != no_index)
                samples[p.source_files[number]] += sum_of(address.counts).count;
    std::set<std::string> paths;
    std::string hottest;
    u64 most_samples = 0;
    for (const auto& [source, match] : finder.matches()) {
        if (match.file)
            continue;
        paths.insert(source.shown);
        if (!hottest.empty() && samples[source] <= most_samples)
            continue;
        most_samples = samples[source];
        hottest = source.shown;
        if (!match.other.empty())
            hottest +=
                strf(" of {} ({} {})", p.binaries[source.binary].name, match.other,
                     source.record.md5.empty() ? "is another file of that name" : "has another checksum");
    }
    return {paths.size(), hottest};
}

} // namespace op

#include "libpp/sources/source_files.h"

#include "libutil++/debug/debuginfod.h"
#include "libutil++/debug/source_path.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

size_t shared_start_of(const std::string& a, const std::string& b)
{
    return static_cast<size_t>(std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin());
}

} // namespace

source_finder::source_finder(const profile& p, source_search search) : p_(p), search_(std::move(search))
{
    std::vector<expected_contents> by_number(p.source_files.size());
    for (const site& s : p.sites)
        for (const site_frame& level : s.frames)
            if (level.source != no_index)
                by_number[level.source].last_line =
                    std::max(by_number[level.source].last_line, level.where.line);
    for (const function& f : p.functions)
        if (f.declared_in != no_index && f.inlined_into == no_index)
            by_number[f.declared_in].functions.push_back(&f);
    for (u32 number = 0; number < by_number.size(); ++number)
        expected_[p.source_files[number]] = std::move(by_number[number]);
}

const source_file* source_finder::load(const std::string& path)
{
    unique_fd fd = open_regular(path);
    if (!fd)
        return nullptr;
    const auto [known, fresh] = files_.try_emplace(absolute_path(path));
    if (fresh)
        known->second = read_source({std::move(fd), known->first});
    return known->second ? &*known->second : nullptr;
}

const source_file* source_finder::fetch(const sampled_source& source)
{
    if (!source.shown.starts_with('/'))
        return nullptr;
    auto file = read_source(fetch_source_from_debuginfod(p_.image_of(source.binary).content.build_id,
                                                         without_dots(source.record.path)));
    if (!file || (!source.record.md5.empty() && !has_checksum(*file, source.record.md5)))
        return nullptr;
    file->path = source.shown;
    return &fetched_.try_emplace(source, std::move(*file)).first->second;
}

/// An archive may hold a file twice. The copy at the recorded path is the one to show.
const source_file* source_finder::plain_copy_of(const source_file* file, const sampled_source& source)
{
    for (const std::string& root : search_.roots)
        if (const source_file* copy = load(root + mirrored_place(source));
            copy && copy->text == file->text && file->path.starts_with(root + "/"))
            return copy;
    return file;
}

source_finder::candidate source_finder::examine(const sampled_source& source, const source_file* file,
                                                const source_place& place)
{
    const expected_contents& expected = expected_[source];
    const i64 built = p_.image_of(source.binary).mtime;
    const bool is_newer = place.is_original && built != 0 && file->mtime > built + 2 * second;
    const bool changed = source.record.md5.empty() ? is_newer || expected.last_line > file->lines.size()
                                                   : !has_checksum(*file, source.record.md5);
    const auto functions = std::count_if(expected.functions.begin(), expected.functions.end(), [&](auto* f) {
        return names_function_at(*file, f->system_name, f->declared.line);
    });
    return {file, place, changed, static_cast<size_t>(functions)};
}

/// Among files of which none is proven.
source_match source_finder::choose(const sampled_source& source, const std::vector<candidate>& candidates)
{
    const auto merit = [&](const candidate& c) {
        const bool is_stated = c.place.kind == place_kind::stated && !c.changed;
        return std::tuple(is_stated, c.functions, !c.changed, -i64{c.place.rank},
                          shared_start_of(c.file->path, p_.binaries[source.binary].path));
    };
    const candidate& best = *std::max_element(candidates.begin(), candidates.end(),
                                              [&](auto& a, auto& b) { return merit(a) < merit(b); });
    const bool is_stated = best.place.kind == place_kind::stated;
    // With the wrong checksum, only its place or its functions can show it to be an edited copy.
    if (!source.record.md5.empty() && !is_stated && best.functions == 0)
        return {nullptr, source_doubt::none, best.file->path};
    if (!source.record.md5.empty() || (best.changed && is_stated))
        return {best.file, source_doubt::changed};

    // A function that starts with inlined code seems to start in a header, so only a main file is judged.
    const bool must_have_functions = source.record.unit && !expected_[source].functions.empty();
    if (!is_stated && must_have_functions && best.functions == 0)
        return {best.file, source_doubt::lacks_functions};
    if (best.changed)
        return {best.file, source_doubt::changed};
    for (const candidate& other : candidates)
        if (other.place.rank == best.place.rank && other.file->lines != best.file->lines)
            return {best.file, source_doubt::has_rival, other.file->path};
    return {best.file,
            best.place.kind == place_kind::guessed ? source_doubt::part_of_path : source_doubt::none};
}

source_match source_finder::look_for(const sampled_source& source)
{
    std::vector<candidate> candidates;
    std::optional<u32> stated_rank; // of a file that only an equal can rival
    for (const source_place& place : places_of_source(p_, source, search_)) {
        if (stated_rank && place.rank > *stated_rank)
            break;
        const source_file* file = load(place.path);
        if (!file ||
            std::any_of(candidates.begin(), candidates.end(), [&](auto& c) { return c.file == file; }))
            continue;
        const candidate& found = candidates.emplace_back(examine(source, file, place));
        if (!found.changed && !source.record.md5.empty())
            return {file};
        if (!found.changed && place.kind == place_kind::stated)
            stated_rank = place.rank;
    }
    source_match match = candidates.empty() ? source_match() : choose(source, candidates);
    if (!match.file || match.doubt == source_doubt::changed)
        if (const source_file* served = fetch(source))
            return {served};
    return match;
}

/// Whether the file is, with fewer doubts, another source of the same name.
bool source_finder::belongs_to_namesake(const sampled_source& source, const source_file* file)
{
    for (const sampled_source& other : p_.source_files) {
        if (other == source || base_name(other.shown) != base_name(source.shown))
            continue;
        const source_match match = look_for(other);
        if (match.file && match.file->text == file->text && !match.is_contradicted())
            return true;
    }
    return false;
}

/// Without a checksum, the main files of two units that were compiled in different folders can look alike.
bool source_finder::serves_another_unit(const sampled_source& source, const source_file* file)
{
    if (!source.record.md5.empty() || !source.record.unit || source.shown.starts_with('/'))
        return false;
    return std::any_of(p_.source_files.begin(), p_.source_files.end(), [&](const sampled_source& other) {
        if (other == source || other.shown != source.shown || !other.record.unit)
            return false;
        const source_match match = look_for(other);
        return match.file == file && !match.is_contradicted();
    });
}

bool source_finder::is_under_a_root(const source_file& file) const
{
    return std::any_of(search_.roots.begin(), search_.roots.end(),
                       [&](auto& root) { return file.path.starts_with(root + "/"); });
}

const source_match& source_finder::find(const sampled_source& source)
{
    const auto [known, fresh] = matches_.try_emplace(source);
    source_match& match = known->second;
    if (!fresh)
        return match;
    match = look_for(source);
    if (match.is_contradicted() && belongs_to_namesake(source, match.file))
        match = {nullptr, source_doubt::none, match.file->path};
    const bool is_plausible = match.doubt == source_doubt::none || match.doubt == source_doubt::part_of_path;
    if (match.file && is_plausible && serves_another_unit(source, match.file))
        match.doubt = source_doubt::used_twice;
    if (match.file)
        match.file = plain_copy_of(match.file, source);
    return match;
}

} // namespace op

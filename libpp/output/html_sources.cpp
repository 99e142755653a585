#include "libpp/output/html_sources.h"

#include "libpp/output/html_packing.h"
#include "libpp/sources/source_doubts.h"

#include <deque>
#include <set>

namespace op {
namespace {

// Beyond these, the colder files have only their names in the page.
constexpr size_t most_page_files = 400;
constexpr size_t most_page_text = 6'000'000;

/// A source of one side, with the lines that frames have in it.
struct framed_source {
    u32 side = 0;
    u32 source = 0;
    double heat = 0; ///< of its hottest frame
    std::set<u32> lines;
};

/// For each frame, the shares of the samples whose stacks have it.
std::vector<double> heat_of_frames(const std::vector<const profile*>& sides, const html_stacks& stacks)
{
    std::vector<double> of_nodes(stacks.tree.size());
    for (const html_sample& sample : stacks.samples)
        of_nodes[sample.node] +=
            percent_of(sample.row->amount, sides[sample.side]->totals[sample.row->klass]);
    std::vector<double> of_frames(stacks.frames.size());
    for (u32 node = stacks.tree.size() - 1; node != 0; --node) {
        of_nodes[stacks.tree[node].parent] += of_nodes[node];
        of_frames[stacks.tree[node].label] += of_nodes[node];
    }
    return of_frames;
}

std::vector<framed_source> sources_by_heat(const std::vector<const profile*>& sides,
                                           const html_stacks& stacks)
{
    const std::vector<double> heat = heat_of_frames(sides, stacks);
    std::map<std::pair<u32, u32>, framed_source> found;
    for (u32 number = 0; number < stacks.frames.size(); ++number) {
        const html_frame& level = stacks.frames[number];
        if (level.source == no_index)
            continue;
        framed_source& source =
            found.try_emplace({level.side, level.source}, framed_source{level.side, level.source})
                .first->second;
        source.heat = std::max(source.heat, heat[number]);
        source.lines.insert(level.line);
    }
    std::vector<framed_source> sorted;
    for (auto& [key, source] : found)
        sorted.push_back(std::move(source));
    std::ranges::stable_sort(sorted, std::greater(), &framed_source::heat);
    return sorted;
}

/// What a reader of the source must know.
std::string note_on(const source_match& match)
{
    if (!match.file)
        return "was not found; add the folder that its path starts from with --search-dirs";
    if (match.doubt == source_doubt::changed)
        return strf("has changed since the build, so its lines may be off (read from {}); give the sources "
                    "of that build with --search-dirs",
                    match.file->path);
    return match.is_guess() ? strf("was read from {}, which is only a guess", match.file->path) : "";
}

/// A file of the page. The compilation units that include a header all have a source of their own for it.
struct page_file {
    u32 side = 0;
    std::string path;
    std::string note;
    const source_file* text = nullptr;

    auto key() const { return std::make_tuple(side, path, note, text ? text->path : ""); }
    bool operator<(const page_file& other) const { return key() < other.key(); }
};

/// The text of these lines and of those near them, by their numbers. It is taken from the `allowance`.
nlohmann::json excerpt_of(const source_file& file, const std::set<u32>& lines, size_t& allowance)
{
    constexpr size_t lines_around = 12;
    constexpr size_t longest_line = 400;
    nlohmann::json excerpt = nlohmann::json::object();
    size_t next = 1;
    for (const size_t line : lines) {
        next = std::max(next, line > lines_around ? line - lines_around : 1);
        for (; line != 0 && next <= std::min(line + lines_around, file.lines.size()); ++next) {
            const std::string text = file.lines[next - 1].substr(0, longest_line);
            allowance -= std::min(allowance, text.size());
            excerpt[std::to_string(next)] = text;
        }
    }
    return excerpt;
}

nlohmann::json page_files(const interner<page_file>& files, const std::vector<std::set<u32>>& lines)
{
    nlohmann::json list = nlohmann::json::array();
    size_t allowance = most_page_text;
    for (u32 number = 0; number < files.size(); ++number) {
        const page_file& file = files[number];
        nlohmann::json one = {{"path", printable(file.path)},
                              {"side", file.side},
                              {"note", printable(file.note)},
                              {"lines", nlohmann::json::object()}};
        if (file.text && allowance == 0)
            one["note"] = "is left out, since hotter files fill the page; see opannotate --source";
        else if (file.text)
            one["lines"] = excerpt_of(*file.text, lines[number], allowance);
        list.push_back(std::move(one));
    }
    return list;
}

} // namespace

void describe_frames(nlohmann::json& page, const std::vector<const profile*>& sides,
                     const html_stacks& stacks, const source_search& search)
{
    std::deque<source_finder> finders;
    for (const profile* side : sides)
        finders.emplace_back(*side, search);

    interner<page_file> files;
    std::vector<std::set<u32>> lines; // for each of `files`
    std::map<std::pair<u32, u32>, u32> file_numbers;
    std::set<std::string> sought_paths;
    for (const framed_source& framed : sources_by_heat(sides, stacks)) {
        const sampled_source& source = sides[framed.side]->source_files[framed.source];
        page_file file{framed.side, source.shown};
        if (sought_paths.size() < most_page_files)
            sought_paths.insert(source.shown);
        if (sought_paths.contains(source.shown)) {
            const source_match& match = finders[framed.side].find(source);
            file.note = note_on(match);
            file.text = match.file;
        } else {
            file.note =
                strf("is left out, since {} files are hotter; see opannotate --source", most_page_files);
        }
        const u32 number = files.add(file);
        lines.resize(files.size());
        lines[number].insert(framed.lines.begin(), framed.lines.end());
        file_numbers[{framed.side, framed.source}] = number;
    }
    page["files"] = page_files(files, lines);
    warn_about_doubts(finders[0], /*has_base_dirs=*/true);

    std::string list;
    for (const html_frame& level : stacks.frames) {
        append_packed(list, level.function);
        append_packed(list, level.source == no_index ? 0 : 1 + file_numbers.at({level.side, level.source}));
        append_packed(list, level.line);
        append_packed(list, level.is_inlined ? 1 : 0);
    }
    page["frames"] = std::move(list);
}

} // namespace op

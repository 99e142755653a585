#include "libpp/output/html_sources.h"

#include "libpp/output/row_order.h"
#include "libpp/profile/events.h"
#include "libpp/sources/source_doubts.h"

namespace op {
namespace {

using samples_by_line = std::map<u32, u64>;
/// A file's title on the page, and the file; that is null if it was not found.
using titled_file = std::pair<std::string, const source_file*>;
using samples_by_file = std::map<titled_file, samples_by_line>;

/// The page is read without stderr at hand, so it tells of a doubt itself.
std::string excerpt_title(const sampled_source& source, const source_match& match)
{
    if (match.doubt == source_doubt::none)
        return source.shown;
    return strf("{} (from {}, which {})", source.shown, match.file->path,
                match.is_guess() ? "is only a guess" : "has changed since the build");
}

std::string excerpt_text(u32 line, const strings& text)
{
    constexpr size_t most_bytes = 400;
    if (line == 0)
        return strf("/* {} */", line_zero_text);
    return line <= text.size() ? text[line - 1].substr(0, most_bytes) : "";
}

/// Triples of number, samples and text.
nlohmann::json excerpt_lines(const samples_by_line& sampled_lines, const strings& text)
{
    constexpr u32 lines_around = 4;
    samples_by_line shown = sampled_lines;
    for (const auto& [line, count] : sampled_lines) {
        if (line == 0)
            continue;
        const u32 first = line > lines_around ? line - lines_around : 1;
        const size_t last = std::min<size_t>(line + lines_around, text.size());
        for (u32 near = first; near <= last; ++near)
            shown.try_emplace(near, 0);
    }
    nlohmann::json lines;
    for (const auto& [line, count] : shown)
        lines.push_back({line, count, excerpt_text(line, text)});
    return lines;
}

/// All samples, or the value in the first event's unit if that event shows its value.
u64 excerpt_figure(const profile& sampled, const tallies& counts)
{
    return sampled.events[0].shows_value ? value_of_first_event(sampled, counts) : sum_of(counts).count;
}

std::map<u32, samples_by_file> lines_of_hot_frames(const profile& sampled, const std::vector<u32>& frames,
                                                   source_finder& finder)
{
    constexpr size_t most_frames = 100;
    std::map<u32, samples_by_file> by_frame;
    for (const symbol_row* row : arrange_rows(sampled, sampled.rows, {})) {
        const u32 frame_number = frames[row->function];
        if (by_frame.size() == most_frames && !by_frame.contains(frame_number))
            continue;
        for (const address_row& address : row->addresses) {
            const site_frame& place = sampled.sites[address.site].frames[0];
            if (place.source == no_index)
                continue;
            const sampled_source& source = sampled.source_files[place.source];
            const source_match& match = finder.find(source);
            samples_by_line& lines = by_frame[frame_number][{excerpt_title(source, match), match.file}];
            lines[place.where.line] += excerpt_figure(sampled, address.counts);
        }
    }
    return by_frame;
}

} // namespace

nlohmann::json html_source_excerpts(const profile& sampled, const std::vector<u32>& frames,
                                    const source_search& search)
{
    source_finder finder(sampled, search);
    const strings no_text;
    nlohmann::json excerpts = nlohmann::json::object();
    for (const auto& [frame_number, files] : lines_of_hot_frames(sampled, frames, finder)) {
        for (const auto& [titled, lines] : files) {
            const auto& [title, file] = titled;
            excerpts[std::to_string(frame_number)].push_back(
                {{"path", printable(title)},
                 {"found", file != nullptr},
                 {"lines", excerpt_lines(lines, file ? file->lines : no_text)}});
        }
    }
    warn_about_doubts(finder, false);
    return excerpts;
}

} // namespace op

#include "libpp/resolve/explain.h"

#include "libutil++/error.h"

namespace op {
namespace {

/// Those where the figure is not 0, largest first.
std::vector<const binary*> binaries_by(const profile& p, u64 binary::*figure)
{
    std::vector<const binary*> found;
    for (const binary& b : p.binaries)
        if (b.*figure != 0 && b.opened)
            found.push_back(&b);
    std::stable_sort(found.begin(), found.end(), [&](auto* a, auto* b) { return a->*figure > b->*figure; });
    return found;
}

double share_of_all(const profile& p, u64 samples)
{
    return 100.0 * static_cast<double>(samples) /
           static_cast<double>(std::max<u64>(1, sum_of(p.totals).count));
}

/// Trouble is summed over all recordings, so advice is worded for one of them: the latest.
recording_info recording_for_advice(const profile& p)
{
    return p.data.recordings.size() == 0 ? recording_info() : p.data.recordings.values().back();
}

/// Samples by the reason that their stack ends early.
std::map<stack_end, u64> truncations_of(const profile& p)
{
    std::vector<u32> roots(p.stacks.size());
    for (u32 node = 1; node < p.stacks.size(); ++node)
        roots[node] = p.stacks[node].parent == 0 ? node : roots[p.stacks[node].parent];
    std::map<stack_end, u64> counts;
    for (const stack_row& row : p.stack_rows)
        if (const site& root = p.sites[p.stacks[roots[row.node]].label]; p.is_marker(root.frames[0].function))
            counts[static_cast<stack_end>(root.offset.value)] += row.amount.count;
    return counts;
}

} // namespace

void warn_about(const profile& p)
{
    for (const std::string& text : p.data.warnings)
        warn(text);
    for (const std::string& text : p.data.samples.trouble.complaints(recording_for_advice(p).recorded_by))
        warn(text);
    const auto unnamed = binaries_by(p, &binary::unnamed);
    u64 total = 0;
    for (const binary* b : unnamed)
        total += b->unnamed;
    if (share_of_all(p, total) > 1)
        warn(strf("{} samples ({:.1f}%) are unnamed, {} in {}: {} (see --explain)", total,
                  share_of_all(p, total), unnamed.size() == 1 ? "all" : "most", unnamed[0]->name,
                  unnamed[0]->opened->why_unnamed));
    for (const auto& [reason, count] : truncations_of(p))
        if (share_of_all(p, count) > 1)
            warn(strf("{} stacks ({:.1f}%) are truncated: {}", count, share_of_all(p, count),
                      describe(reason, recording_for_advice(p))));
    if (p.arcs_left_out != 0)
        warn(strf("{} calls to or from binaries that were not found are left out; add their folders with "
                  "--image-path",
                  p.arcs_left_out));
}

void warn_about_lines(const profile& p)
{
    constexpr size_t most_listed = 5;
    const auto lacking = binaries_by(p, &binary::without_lines);
    u64 rest = 0;
    for (size_t i = 0; i < lacking.size(); ++i) {
        if (i < most_listed)
            warn(strf("{}: {} samples have no source lines: {}", lacking[i]->name, lacking[i]->without_lines,
                      lacking[i]->opened->why_no_lines));
        else
            rest += lacking[i]->without_lines;
    }
    if (rest != 0)
        warn(strf("{} more samples in {} images have no source lines; see opreport --explain", rest,
                  lacking.size() - most_listed));
}

void write_explanation(const profile& p, output& out)
{
    for (const binary* b : binaries_by(p, &binary::samples)) {
        const opened_image& opened = *b->opened;
        const auto line = [&](const char* label, const std::string& text) {
            out.print("  {:<10}{}\n", label, printable(text));
        };
        out.print("{}: {} samples\n", b->path, b->samples);
        if (const std::string& id = p.data.samples.images[b->image].image.content.build_id; !id.empty())
            line("build-id:", to_hex(id));
        line("symbols:", opened.symbols_from.empty() ? "none" : opened.symbols_from);
        line("lines:", opened.lines_from.empty() ? "none" : opened.lines_from);
        if (b->unnamed != 0)
            line("unnamed:", strf("{} samples: {}", b->unnamed, opened.why_unnamed));
        if (b->without_lines != 0)
            line("no lines:", strf("{} samples: {}", b->without_lines, opened.why_no_lines));
        if (b->unnamed != 0 || opened.lines_from.empty())
            for (const std::string& place : opened.searched)
                line("searched:", place);
    }
    for (const auto& [reason, count] : truncations_of(p))
        out.print("[truncated]: {} stacks: {}\n", count, describe(reason, recording_for_advice(p)));
    if (const u64 filtered = p.data.samples.trouble[counter::filtered_samples])
        out.print("Not recorded: {} samples outside the --image filter\n", filtered);
}

} // namespace op

#include "libpp/profile/explain.h"

#include "libpp/resolve/why_missing.h"
#include "libutil++/base/error.h"

#include <set>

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
            counts[root.where.as_stack_end()] += row.amount.count;
    return counts;
}

/// By binary; each file once, and needed if any unit needed it.
std::map<const binary*, std::vector<missing_debug_file>> missing_debug_files_of(const profile& p)
{
    std::map<const binary*, std::vector<missing_debug_file>> all;
    std::set<const op_bfd*> asked;
    for (const function& f : p.functions) {
        if (!f.source || !asked.insert(f.source).second)
            continue;
        for (const missing_debug_file& missing : f.source->missing_debug_files()) {
            std::vector<missing_debug_file>& files = all[&p.binaries[f.binary]];
            const auto known = std::find_if(files.begin(), files.end(),
                                            [&](auto& other) { return other.path == missing.path; });
            if (known == files.end())
                files.push_back(missing);
            else
                known->was_needed = known->was_needed || missing.was_needed;
        }
    }
    return all;
}

void warn_about_debug_files(const profile& p)
{
    for (auto& [b, files] : missing_debug_files_of(p)) {
        std::erase_if(files, [](auto& file) { return !file.was_needed; });
        if (!files.empty())
            warn(strf("{}: {}{}", b->name, describe(files[0]),
                      files.size() == 1 ? "" : " (see opreport --explain)"));
    }
}

/// Samples and function, for code that several functions share; largest first.
std::vector<std::pair<u64, const function*>> folded_code_of(const profile& p)
{
    std::map<const function*, u64> samples;
    for (const symbol_row& row : p.rows) {
        const function* f = &p.functions[row.function];
        while (f->inlined_into != no_index)
            f = &p.functions[f->inlined_into];
        if (!f->twins.empty())
            samples[f] += sum_of(row.counts).count;
    }
    std::vector<std::pair<u64, const function*>> folded;
    for (const auto& [f, count] : samples)
        folded.emplace_back(count, f);
    std::sort(folded.rbegin(), folded.rend());
    return folded;
}

void warn_about_folding(const profile& p)
{
    const auto folded = folded_code_of(p);
    u64 total = 0;
    for (const auto& [count, f] : folded)
        total += count;
    if (share_of_all(p, total) > 1)
        warn(strf(
            "{} samples ({:.1f}%) are in code that identical functions share, such as {}, so any of them "
            "may have run; to tell them apart, build without the linker's --icf and with gcc's -fno-ipa-icf",
            total, share_of_all(p, total), folded[0].second->name));
}

} // namespace

void warn_about_losses(const profile& p)
{
    for (const std::string& text : p.data.warnings)
        warn(text);
    for (const std::string& text : p.data.samples.trouble.complaints(recording_for_advice(p).recorded_by))
        warn(text);
}

void warn_about(const profile& p)
{
    warn_about_losses(p);
    const auto unnamed = binaries_by(p, &binary::unnamed);
    u64 total = 0;
    for (const binary* b : unnamed)
        total += b->unnamed;
    if (share_of_all(p, total) > 1)
        warn(strf("{} samples ({:.1f}%) are unnamed, {} in {}: {} (see --explain)", total,
                  share_of_all(p, total), unnamed.size() == 1 ? "all" : "most", unnamed[0]->name,
                  unnamed[0]->opened->why_unnamed));
    warn_about_folding(p);
    warn_about_debug_files(p);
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
    const auto lacking = binaries_by(p, &binary::undescribed);
    u64 rest = 0;
    for (size_t i = 0; i < lacking.size(); ++i) {
        if (i < most_listed)
            warn(strf("{}: {} samples have no source lines: {}", lacking[i]->name, lacking[i]->undescribed,
                      lacking[i]->opened->why_no_lines));
        else
            rest += lacking[i]->undescribed;
    }
    if (rest != 0)
        warn(strf("{} more samples in {} images have no source lines; see opreport --explain", rest,
                  lacking.size() - most_listed));
    u64 in_stubs = 0;
    for (const binary& b : p.binaries)
        in_stubs += b.in_stubs;
    if (in_stubs != 0)
        warn(strf("{} samples have no source lines: they are in PLT stubs, which have no source", in_stubs));
}

void write_explanation(const profile& p, output& out)
{
    auto missing_files = missing_debug_files_of(p);
    const auto folded = folded_code_of(p);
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
        if (b->undescribed != 0)
            line("no lines:", strf("{} samples: {}", b->undescribed, opened.why_no_lines));
        if (b->in_stubs != 0)
            line("no lines:", strf("{} samples: they are in PLT stubs, which have no source", b->in_stubs));
        if (b->on_line_zero != 0)
            line("line 0:",
                 strf("{} samples: the compiler merged or moved their code, so they count only for "
                      "their function and its file",
                      b->on_line_zero));
        if (!opened.missing_debug_file.empty())
            line("missing:", opened.missing_debug_file);
        for (const missing_debug_file& missing : missing_files[b])
            line("missing:", describe(missing));
        for (const auto& [count, f] : folded)
            if (&p.binaries[f->binary] == b)
                line("folded:", strf("{} samples are in any of {}", count, join(f->twins, "|")));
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

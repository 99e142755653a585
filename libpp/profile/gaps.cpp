#include "libpp/profile/gaps.h"

#include <set>

namespace op {
namespace {

/// For each node of the tree of stacks, the node of its outermost frame.
std::vector<u32> outermost_nodes(const prefix_tree& stacks)
{
    constexpr u32 root = 0;
    std::vector<u32> outermost(stacks.size());
    for (u32 node = root + 1; node < stacks.size(); ++node) {
        const u32 parent = stacks[node].parent; // always has a lower number
        outermost[node] = parent == root ? node : outermost[parent];
    }
    return outermost;
}

/// A file that is listed already counts as needed if either mention needed it.
void add_missing_file(std::vector<missing_debug_file>& files, const missing_debug_file& missing)
{
    for (missing_debug_file& listed : files) {
        if (listed.path == missing.path) {
            listed.was_needed |= missing.was_needed;
            return;
        }
    }
    files.push_back(missing);
}

const function& real_function_around(const profile& sampled, u32 function_number)
{
    while (sampled.functions[function_number].inlined_into != no_index)
        function_number = sampled.functions[function_number].inlined_into;
    return sampled.functions[function_number];
}

} // namespace

std::vector<const binary*> binaries_by(const profile& sampled, u64 binary::*count)
{
    std::vector<const binary*> found;
    for (const binary& candidate : sampled.binaries)
        if (candidate.*count != 0 && candidate.opened)
            found.push_back(&candidate);
    std::stable_sort(found.begin(), found.end(),
                     [&](const binary* left, const binary* right) { return left->*count > right->*count; });
    return found;
}

std::vector<truncated_stacks> truncations_of(const profile& sampled)
{
    // A truncated stack has a marker as its outermost frame, whose location is the reason.
    const std::vector<u32> outermost = outermost_nodes(sampled.stacks);
    std::map<stack_end, u64> counts;
    for (const stack_row& row : sampled.stack_rows) {
        const site& top = sampled.sites[sampled.stacks[outermost[row.node]].label];
        if (sampled.is_marker(top.frames[0].function))
            counts[top.where.as_stack_end()] += row.amount.count;
    }
    std::vector<truncated_stacks> truncations;
    for (const auto& [reason, count] : counts)
        truncations.push_back({count, describe(reason, recording_for_advice(sampled))});
    return truncations;
}

std::map<const binary*, std::vector<missing_debug_file>> missing_debug_files_of(const profile& sampled)
{
    std::map<const binary*, std::vector<missing_debug_file>> by_binary;
    std::set<const op_bfd*> asked;
    for (const function& resolved : sampled.functions) {
        if (!resolved.source || asked.contains(resolved.source))
            continue;
        asked.insert(resolved.source);
        for (const missing_debug_file& missing : resolved.source->missing_debug_files())
            add_missing_file(by_binary[&sampled.binaries[resolved.binary]], missing);
    }
    return by_binary;
}

std::vector<folded_code> folded_code_of(const profile& sampled)
{
    std::map<const function*, u64> samples;
    for (const symbol_row& row : sampled.rows) {
        const function& real = real_function_around(sampled, row.function);
        if (!real.twins.empty())
            samples[&real] += sum_of(row.counts).count;
    }
    std::vector<folded_code> folded;
    for (const auto& [shared, count] : samples)
        folded.push_back({count, shared});
    std::sort(folded.begin(), folded.end(), std::greater<>());
    return folded;
}

recording_info recording_for_advice(const profile& sampled)
{
    const std::vector<recording_info>& recordings = sampled.data.recordings.values();
    return recordings.empty() ? recording_info() : recordings.back();
}

} // namespace op

#include "libpp/profile/gaps.h"

#include <set>

namespace op {
namespace {

/// For each node of the tree of stacks. A truncated stack has a marker as its outermost frame, whose location
/// is the reason.
std::vector<stack_end> ends_of_stacks(const profile& sampled)
{
    constexpr u32 root = 0;
    std::vector<stack_end> ends(sampled.stacks.size(), stack_end::whole);
    for (u32 node = root + 1; node < sampled.stacks.size(); ++node) {
        const auto [parent, site_number] = sampled.stacks[node];
        if (parent != root) // it always has a lower number
            ends[node] = ends[parent];
        else if (const site& top = sampled.sites[site_number]; sampled.is_marker(top.frames[0].function))
            ends[node] = top.where.as_stack_end();
    }
    return ends;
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

std::vector<const binary*> binaries_by(const profile& sampled, tallies binary::*kind)
{
    std::multimap<double, const binary*, std::greater<>> by_share;
    for (const binary& candidate : sampled.binaries)
        if (!(candidate.*kind).empty() && candidate.opened)
            by_share.emplace(describe_amount(sampled, candidate.*kind).percent, &candidate);
    std::vector<const binary*> found;
    for (const auto& [share, holder] : by_share)
        found.push_back(holder);
    return found;
}

std::vector<truncated_stacks> truncations_of(const profile& sampled)
{
    const std::vector<stack_end> ends = ends_of_stacks(sampled);
    std::map<stack_end, tallies> counts;
    for (const stack_row& row : sampled.stack_rows)
        if (ends[row.node] != stack_end::whole)
            add_in_class(counts[ends[row.node]], row.klass, row.amount);
    std::vector<truncated_stacks> truncations;
    const bool shows_values = std::ranges::any_of(sampled.events, &report_event::shows_value);
    for (const auto& [reason, samples] : counts) {
        amount_in_words amount = describe_amount(sampled, samples);
        amount.text =
            shows_values ? "the stacks of " + amount.text : strf("{} stacks", sum_of(samples).count);
        truncations.push_back({amount, describe(reason, recording_for_advice(sampled))});
    }
    return truncations;
}

std::vector<stackless_waits> stackless_waits_of(const profile& sampled)
{
    std::vector<stackless_waits> found;
    for (const auto& [why, time] : sampled.waits.without_stack)
        found.push_back({time, percent_of({.value = time}, {.value = sampled.waits.total}), why});
    std::ranges::stable_sort(found, std::greater<>(), &stackless_waits::time);
    return found;
}

stackless_waits all_stackless_waits(const profile& sampled)
{
    stackless_waits all{};
    for (const stackless_waits& some : stackless_waits_of(sampled)) {
        all.time += some.time;
        all.percent += some.percent;
    }
    return all;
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
    std::map<const function*, tallies> samples;
    for (const symbol_row& row : sampled.rows) {
        const function& real = real_function_around(sampled, row.function);
        if (!real.twins.empty())
            add_to(samples[&real], row.counts);
    }
    std::vector<folded_code> folded;
    for (const auto& [shared, count] : samples)
        folded.push_back({count, shared});
    std::ranges::sort(folded, std::greater<>(), [&](const folded_code& code) {
        return std::pair(describe_amount(sampled, code.samples).percent, code.shared);
    });
    return folded;
}

recording_info recording_for_advice(const profile& sampled)
{
    const std::vector<recording_info>& recordings = sampled.data.recordings.values();
    return recordings.empty() ? recording_info() : recordings.back();
}

} // namespace op

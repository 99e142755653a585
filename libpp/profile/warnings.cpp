#include "libpp/profile/warnings.h"

#include "libpp/profile/amounts.h"
#include "libpp/profile/gaps.h"
#include "libpp/profile/idle_threads.h"
#include "libpp/resolve/why_missing.h"
#include "libutil++/base/error.h"

namespace op {
namespace {

/// Nearly every profile has smaller gaps, and only --explain lists them.
constexpr double percent_worth_a_warning = 1;

void warn_about_unnamed_code(const profile& sampled)
{
    const std::vector<const binary*> binaries = binaries_by(sampled, &binary::unnamed);
    tallies samples;
    for (const binary* holder : binaries)
        add_to(samples, holder->unnamed);
    const amount_in_words amount = describe_amount(sampled, samples);
    if (amount.percent <= percent_worth_a_warning)
        return;
    const binary& worst = *binaries.front();
    warn(strf("{} ({:.1f}%) are unnamed, {} in {}: {} (see --explain)", amount.text, amount.percent,
              binaries.size() == 1 ? "all" : "most", worst.name, worst.opened->why_unnamed));
}

void warn_about_folding(const profile& sampled)
{
    const std::vector<folded_code> folded = folded_code_of(sampled);
    tallies samples;
    for (const folded_code& code : folded)
        add_to(samples, code.samples);
    const amount_in_words amount = describe_amount(sampled, samples);
    if (amount.percent <= percent_worth_a_warning)
        return;
    warn(
        strf("{} ({:.1f}%) are in code that identical functions share, such as {}, so any of them "
             "may have run; to tell them apart, build without the linker's --icf and with gcc's -fno-ipa-icf",
             amount.text, amount.percent, folded.front().shared->name));
}

void warn_about_debug_files(const profile& sampled)
{
    for (auto& [owner, files] : missing_debug_files_of(sampled)) {
        std::erase_if(files, [](const missing_debug_file& file) { return !file.was_needed; });
        if (!files.empty())
            warn(strf("{}: {}{}", owner->name, describe(files.front()),
                      files.size() == 1 ? "" : " (see opreport --explain)"));
    }
}

void warn_about_truncations(const profile& sampled)
{
    for (const auto& [amount, why] : truncations_of(sampled))
        if (amount.percent > percent_worth_a_warning)
            warn(strf("{} ({:.1f}%) are truncated: {}", amount.text, amount.percent, why));
}

/// For a report of stacks that also selects recordings without them.
void warn_about_unrecorded_stacks(const profile& sampled)
{
    if (!sampled.has_stacks)
        return;
    tallies without_stacks;
    for (const stack_row& row : sampled.stack_rows)
        if (sampled.data.recordings[sampled.data.samples.contexts[row.context].recording].callgraph_depth ==
            0)
            add_in_class(without_stacks, row.klass, row.amount);
    if (without_stacks.empty())
        return;
    const amount_in_words amount = describe_amount(sampled, without_stacks);
    warn(strf(
        "{} ({:.1f}%) were recorded without call stacks, so their callers' totals are too low; select only "
        "the recordings that have stacks",
        amount.text, amount.percent));
}

void warn_about_stackless_waits(const profile& sampled)
{
    if (all_stackless_waits(sampled).percent <= percent_worth_a_warning)
        return;
    bool is_largest = true;
    for (const stackless_waits& waits : stackless_waits_of(sampled)) {
        if (is_largest || waits.percent > percent_worth_a_warning)
            warn(strf("{:.1f}% of the waiting time ({}) has no stack: {}", waits.percent,
                      time_text(waits.time), waits.why));
        is_largest = false;
    }
}

void warn_about_what_is_left_out(const profile& sampled)
{
    if (sampled.waits.of_idle_threads != 0)
        warn(strf(
            "{} of sleep are left out, in threads that slept for over {}% of their time; to see them, add "
            "--include-idle, or name what you want, as in label:process=NAME",
            time_text(sampled.waits.of_idle_threads), idle_thread_percent));
    if (sampled.samples_beside_wall != 0)
        warn(strf(
            "this format holds one event, so it shows wall and leaves out {} other samples; choose those "
            "with event:NAME",
            sampled.samples_beside_wall));
}

/// Where stacks were recorded and lack them, the collector has counted why.
void warn_about_unread_scripts(const profile& sampled)
{
    constexpr double least_percent = 5;
    const recording_info& recording = recording_for_advice(sampled);
    const bool is_own =
        recording.recorded_by == recording_tool::operf || recording.recorded_by == recording_tool::oprofiled;
    if (!is_own || recording.callgraph_depth != 0)
        return;
    for (const symbol_row& row : sampled.rows) {
        const bool is_pythons_loop =
            sampled.functions[row.function].system_name == "_PyEval_EvalFrameDefault";
        if (is_pythons_loop && describe_amount(sampled, row.counts).percent >= least_percent)
            return warn(strf("Python's functions are read only with stacks; record {}",
                             recording.recorded_by == recording_tool::operf
                                 ? "as root with operf -g"
                                 : "after opcontrol --callgraph=128"));
    }
}

} // namespace

void warn_about_losses(const profile& sampled)
{
    for (const std::string& damage : sampled.data.warnings)
        warn(damage);
    const recording_tool tool = recording_for_advice(sampled).recorded_by;
    for (const std::string& complaint : sampled.data.samples.trouble.complaints(tool))
        warn(complaint);
}

void warn_about(const profile& sampled)
{
    warn_about_losses(sampled);
    warn_about_unnamed_code(sampled);
    warn_about_folding(sampled);
    warn_about_debug_files(sampled);
    warn_about_truncations(sampled);
    warn_about_unrecorded_stacks(sampled);
    warn_about_unread_scripts(sampled);
    warn_about_stackless_waits(sampled);
    warn_about_what_is_left_out(sampled);
    if (sampled.arcs_left_out != 0)
        warn(strf("{} calls to or from binaries that were not found are left out; add their folders with "
                  "--image-path",
                  sampled.arcs_left_out));
}

void warn_about_lines(const profile& sampled)
{
    constexpr size_t most_listed = 5;
    const std::vector<const binary*> binaries = binaries_by(sampled, &binary::undescribed);
    tallies in_unlisted;
    for (size_t rank = 0; rank < binaries.size(); ++rank) {
        const binary& holder = *binaries[rank];
        if (rank < most_listed)
            warn(strf("{}: {} have no source lines: {}", holder.name,
                      describe_amount(sampled, holder.undescribed).text, holder.opened->why_no_lines));
        else
            add_to(in_unlisted, holder.undescribed);
    }
    if (!in_unlisted.empty()) {
        std::string more = describe_amount(sampled, in_unlisted).text;
        more.insert(more.find(' '), " more"); // between the number and its unit
        warn(strf("{} in {} images have no source lines; see opreport --explain", more,
                  binaries.size() - most_listed));
    }

    tallies in_stubs;
    for (const binary& holder : sampled.binaries)
        add_to(in_stubs, holder.in_stubs);
    if (!in_stubs.empty())
        warn(strf("{} have no source lines: {}", describe_amount(sampled, in_stubs).text,
                  why_no_lines_in_plt));
}

} // namespace op

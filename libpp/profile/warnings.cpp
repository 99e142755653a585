#include "libpp/profile/warnings.h"

#include "libpp/profile/gaps.h"
#include "libpp/resolve/why_missing.h"
#include "libutil++/base/error.h"

namespace op {
namespace {

/// Nearly every profile has smaller gaps, and only --explain lists them.
constexpr double percent_worth_a_warning = 1;

double percent_of_all_samples(const profile& sampled, u64 samples)
{
    const u64 all = std::max<u64>(1, sum_of(sampled.totals).count);
    return 100.0 * static_cast<double>(samples) / static_cast<double>(all);
}

void warn_about_unnamed_code(const profile& sampled)
{
    const std::vector<const binary*> binaries = binaries_by(sampled, &binary::unnamed);
    u64 samples = 0;
    for (const binary* holder : binaries)
        samples += holder->unnamed;
    const double percent = percent_of_all_samples(sampled, samples);
    if (percent <= percent_worth_a_warning)
        return;
    const binary& worst = *binaries.front();
    warn(strf("{} samples ({:.1f}%) are unnamed, {} in {}: {} (see --explain)", samples, percent,
              binaries.size() == 1 ? "all" : "most", worst.name, worst.opened->why_unnamed));
}

void warn_about_folding(const profile& sampled)
{
    const std::vector<folded_code> folded = folded_code_of(sampled);
    u64 samples = 0;
    for (const folded_code& code : folded)
        samples += code.samples;
    const double percent = percent_of_all_samples(sampled, samples);
    if (percent <= percent_worth_a_warning)
        return;
    warn(
        strf("{} samples ({:.1f}%) are in code that identical functions share, such as {}, so any of them "
             "may have run; to tell them apart, build without the linker's --icf and with gcc's -fno-ipa-icf",
             samples, percent, folded.front().shared->name));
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
    for (const truncated_stacks& stacks : truncations_of(sampled)) {
        const double percent = percent_of_all_samples(sampled, stacks.count);
        if (percent > percent_worth_a_warning)
            warn(strf("{} stacks ({:.1f}%) are truncated: {}", stacks.count, percent, stacks.why));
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
    if (sampled.arcs_left_out != 0)
        warn(strf("{} calls to or from binaries that were not found are left out; add their folders with "
                  "--image-path",
                  sampled.arcs_left_out));
}

void warn_about_lines(const profile& sampled)
{
    constexpr size_t most_listed = 5;
    const std::vector<const binary*> binaries = binaries_by(sampled, &binary::undescribed);
    u64 in_unlisted = 0;
    for (size_t rank = 0; rank < binaries.size(); ++rank) {
        const binary& holder = *binaries[rank];
        if (rank < most_listed)
            warn(strf("{}: {} samples have no source lines: {}", holder.name, holder.undescribed,
                      holder.opened->why_no_lines));
        else
            in_unlisted += holder.undescribed;
    }
    if (in_unlisted != 0)
        warn(strf("{} more samples in {} images have no source lines; see opreport --explain", in_unlisted,
                  binaries.size() - most_listed));

    u64 in_stubs = 0;
    for (const binary& holder : sampled.binaries)
        in_stubs += holder.in_stubs;
    if (in_stubs != 0)
        warn(strf("{} samples have no source lines: {}", in_stubs, why_no_lines_in_plt));
}

} // namespace op

#include "libpp/profile/profile.h"

#include "libutil++/base/error.h"

namespace op {

tally sum_of(const tallies& counts)
{
    tally sum;
    for (const tally& one : counts)
        sum += one;
    return sum;
}

void add_to(tallies& sum, const tallies& more)
{
    sum.resize(more.size());
    for (size_t i = 0; i < more.size(); ++i)
        sum[i] += more[i];
}

double percent_of(const tally& part, const tally& whole)
{
    return whole.value == 0 ? 0 : 100.0 * static_cast<double>(part.value) / static_cast<double>(whole.value);
}

void binary::count_without_line(const function& holder, const source_line& where, u64 count)
{
    if (where.line != 0)
        return;
    if (holder.is_stub)
        in_stubs += count;
    else if (!where.file.empty())
        on_line_zero += count;
    else
        undescribed += count;
}

sampled_source sampled_source_of(u32 binary, const source_frame& level)
{
    return {binary, level.where.file, level.record ? *level.record : source_record{level.where.file}};
}

bool profile::separates(const loaded_context& c, const image& holder) const
{
    const recording_info& info = data.recordings[c.recording];
    return holder.is_kernel_code() ? info.separate_kernel
                                   : info.separate_lib || holder.kind == image_kind::anonymous;
}

std::string_view profile::separating_app(const loaded_context& c, const image& holder) const
{
    return separates(c, holder) ? c.app() : std::string_view();
}

u32 profile::app_for(u32 context_number, u32 binary_number) const
{
    const u32 own_app = context_apps[context_number];
    const bool stands_under_app = !merges_apps && !apps[own_app].empty() &&
                                  separates(data.samples.contexts[context_number], image_of(binary_number));
    return stands_under_app ? own_app : binary_apps[binary_number];
}

u64 profile::shown_address(const site& s) const
{
    return data.samples.images[s.image].image.kind == image_kind::anonymous
               ? s.where.as_jit_address().address.value
               : s.address.value;
}

std::string profile::frame_name(u32 function_number) const
{
    const std::string& image_name = binary_of(function_number).name;
    return functions[function_number].found ? functions[function_number].name
           : image_name.starts_with('[')    ? image_name
                                            : strf("[{}]", image_name);
}

std::string profile::process_name(const stack_row& row) const
{
    const std::string_view process = data.samples.contexts[row.context].labels[label_key::process];
    return printable(process.empty() ? base_name(apps[row.app]) : process);
}

void apply_merge(profile_options& options, const std::string& list)
{
    for (const std::string& word : split_list(lower(list))) {
        const bool all = word == "all";
        if (!all && word != "cpu" && word != "tid" && word != "tgid" && word != "unitmask" && word != "lib" &&
            word != "cgroup")
            fail_usage(
                "--merge: '{}' is not valid; give all, or some of cpu, tid, tgid, unitmask, lib and cgroup",
                word);
        options.merge_cpu |= all || word == "cpu";
        options.merge_tgid |= all || word == "tgid";
        options.merge_tid |= options.merge_tgid || word == "tid";
        options.merge_unit_mask |= all || word == "unitmask";
        options.merge_lib |= all || word == "lib";
        options.merge_cgroup |= all || word == "cgroup";
    }
}

} // namespace op

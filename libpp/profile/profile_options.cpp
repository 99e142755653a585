#include "libpp/profile/profile_options.h"

#include "libop/model/labels.h"
#include "libutil++/base/error.h"

namespace op {

void apply_merge(profile_options& options, const std::string& list)
{
    const std::pair<std::string_view, bool*> flags[] = {
        {"cpu", &options.merge_cpu},   {"tid", &options.merge_tid},
        {"tgid", &options.merge_tgid}, {"unitmask", &options.merge_unit_mask},
        {"lib", &options.merge_lib},   {"cgroup", &options.merge_cgroup},
    };
    for (const std::string& word : split_list(lower(list))) {
        bool is_known = word == "tiers"; // it sums rows and not columns, so it is no part of all
        if (is_known)
            options.merge_tiers = true;
        for (const auto& [name, flag] : flags) {
            if (word == name || word == "all") {
                *flag = true;
                is_known = true;
            }
        }
        if (!is_known)
            fail_usage("--merge: '{}' is not valid; give all, or some of cpu, tid, tgid, unitmask, lib, "
                       "cgroup and tiers",
                       word);
    }
    if (options.merge_tgid) // threads that stayed apart would keep their processes apart
        options.merge_tid = true;
}

void add_group_keys(profile_options& options, const std::string& list)
{
    const strings words = split_list(list);
    if (words.empty())
        fail_usage("--by names no label; give a key, such as --by=thread or --by=container,process");
    for (const std::string& word : words) {
        const std::string key = parse_label_key("--by", word);
        if (std::ranges::count(options.group_keys, key) == 0)
            options.group_keys.push_back(key);
    }
}

} // namespace op

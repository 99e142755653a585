#include "libop/config/settings.h"

#include "libutil++/base/error.h"

namespace op {

u64 settings::kernel_start() const
{
    return parse_number(kernel_range.substr(0, kernel_range.find(',')), 16).value_or(0);
}

std::string settings::separate_text() const
{
    const std::pair<bool, const char*> choices[] = {{separate_lib, "library"},
                                                    {separate_kernel, "kernel"},
                                                    {separate_thread, "thread"},
                                                    {separate_cpu, "cpu"},
                                                    {separate_cgroup, "cgroup"}};
    strings words;
    for (const auto& [is_chosen, word] : choices)
        if (is_chosen)
            words.emplace_back(word);
    return words.empty() ? "none" : join(words, " ");
}

void apply_separate(settings& chosen, const std::string& list)
{
    const strings valid = {"none", "all", "lib", "library", "kernel", "thread", "cpu", "cgroup"};
    const strings words = split_list(lower(list));
    for (const std::string& word : words)
        if (std::ranges::count(valid, word) == 0)
            fail_usage("--separate: '{}' is not valid; give none, all, or some of lib, kernel, thread, cpu "
                       "and cgroup",
                       word);
    const auto has = [&](const char* word) { return std::ranges::count(words, word) != 0; };
    // As in OProfile, "kernel" implies "lib", and "all" means the four that it had.
    chosen.separate_kernel = has("all") || has("kernel");
    chosen.separate_lib = chosen.separate_kernel || has("lib") || has("library");
    chosen.separate_thread = has("all") || has("thread");
    chosen.separate_cpu = has("all") || has("cpu");
    chosen.separate_cgroup = has("cgroup");
}

} // namespace op

#include "libpp/profile/classes.h"

#include "libpp/profile/report_events.h"
#include "libutil++/base/error.h"

namespace op {
namespace {

/// What --separate kept apart makes classes, unless --merge sums over it or --by makes groups of it.
struct class_fields {
    explicit class_fields(const profile_options& options)
    {
        const auto groups_by = [&](std::initializer_list<std::string_view> keys) {
            return std::ranges::find_first_of(options.group_keys, keys) != options.group_keys.end();
        };
        const bool groups_tasks =
            groups_by({label_key::thread, label_key::tid, label_key::tgid, label_key::process});
        tgid = !options.merge_tgid && !groups_tasks;
        tid = !options.merge_tid && !groups_tasks;
        cpu = !options.merge_cpu && !groups_by({label_key::cpu});
        cgroup = !options.merge_cgroup && !groups_by({label_key::cgroup, label_key::container});
    }

    bool tgid;
    bool tid;
    bool cpu;
    bool cgroup;
};

/// Gives each context the number of its key among the sorted, distinct keys of the counted contexts, or
/// no_index. Returns those keys.
template <typename Key>
std::vector<Key> number_distinct(const std::vector<Key>& keys, const std::vector<u32>& counted_contexts,
                                 std::vector<u32>& numbers)
{
    std::map<Key, u32> numbers_by_key;
    for (const u32 context_number : counted_contexts)
        numbers_by_key.try_emplace(keys[context_number]);
    std::vector<Key> distinct;
    for (auto& [key, number] : numbers_by_key) {
        number = static_cast<u32>(distinct.size());
        distinct.push_back(key);
    }
    for (const Key& key : keys) {
        const auto found = numbers_by_key.find(key);
        numbers.push_back(found == numbers_by_key.end() ? no_index : found->second);
    }
    return distinct;
}

class class_arranger {
public:
    class_arranger(profile& sampled, const sample_selection& selection, const profile_options& options)
        : sampled_(sampled), contexts_(sampled.data.samples.contexts), selection_(selection),
          options_(options)
    {
    }

    std::vector<u32> arrange()
    {
        find_counted_contexts();
        find_groups();
        std::vector<u32> context_classes = find_classes();
        sampled_.totals.resize(sampled_.classes.size());
        sampled_.squared_values.resize(sampled_.classes.size());
        for (label_group& group : sampled_.groups)
            group.counts.resize(sampled_.classes.size());
        for (u32 number = 0; number < contexts_.size(); ++number)
            if (!is_eligible_[number] || sampled_.context_groups[number] == no_index)
                context_classes[number] = no_index;
        return context_classes;
    }

private:
    void find_counted_contexts()
    {
        sampled_.context_samples = selection_.samples_by_context();
        is_eligible_.resize(contexts_.size());
        for (u32 number = 0; number < contexts_.size(); ++number) {
            if (!selection_.selects_labels_of(number))
                continue;
            const u64 samples = sampled_.context_samples[number];
            const bool is_hidden_idle_time = contexts_[number].is_idle() && !options_.include_idle;
            is_eligible_[number] = !is_hidden_idle_time;
            if (samples == 0)
                continue;
            sampled_.data.selected_recordings.insert(contexts_[number].recording);
            if (is_hidden_idle_time)
                sampled_.idle_samples += samples;
            else
                counted_contexts_.push_back(number);
        }
    }

    void find_groups()
    {
        constexpr size_t most_columns = 64;
        sampled_.group_keys = options_.group_keys;
        sampled_.groups_are_columns = options_.groups_are_columns && sampled_.is_grouped();
        std::vector<strings> context_values(contexts_.size());
        for (u32 number = 0; number < contexts_.size(); ++number)
            for (const std::string& key : options_.group_keys)
                context_values[number].push_back(printable(contexts_[number].labels[key]));
        for (strings& values : number_distinct(context_values, counted_contexts_, sampled_.context_groups))
            sampled_.groups.push_back({std::move(values)});
        if (sampled_.groups_are_columns && sampled_.groups.size() > most_columns)
            fail("--by={} has {} values, and the limit for columns is {}; choose some with label:KEY=GLOB",
                 join(options_.group_keys, ","), sampled_.groups.size(), most_columns);
    }

    std::vector<u32> find_classes()
    {
        report_events found =
            find_report_events(sampled_.data.samples, counted_contexts_, options_.merge_unit_mask);
        sampled_.events = std::move(found.events);
        const class_fields kept(options_);
        std::vector<sample_class> wanted;
        for (u32 number = 0; number < contexts_.size(); ++number) {
            const loaded_context& origin = contexts_[number];
            const bool by_cgroup = kept.cgroup && sampled_.data.recordings[origin.recording].separate_cgroup;
            wanted.push_back({.event = found.numbers[origin.event],
                              .tgid = kept.tgid ? origin.tgid() : -1,
                              .tid = kept.tid ? origin.tid() : -1,
                              .cpu = kept.cpu ? origin.cpu() : -1,
                              .cgroup = by_cgroup ? printable(origin.labels[label_key::cgroup]) : "",
                              .group = sampled_.groups_are_columns ? sampled_.context_groups[number] : 0});
        }
        std::vector<u32> context_classes;
        sampled_.classes = number_distinct(wanted, counted_contexts_, context_classes);
        return context_classes;
    }

    profile& sampled_;
    const interner<loaded_context>& contexts_;
    const sample_selection& selection_;
    const profile_options& options_;
    /// By context: neither label: terms nor idleness leave it out. It may still have no selected samples, and
    /// only arcs.
    std::vector<bool> is_eligible_;
    std::vector<u32> counted_contexts_; ///< the eligible ones that have selected samples
};

} // namespace

std::vector<u32> arrange_classes(profile& sampled, const sample_selection& selection,
                                 const profile_options& options)
{
    return class_arranger(sampled, selection, options).arrange();
}

} // namespace op

#include "libpp/profile/classes.h"

#include "libpp/profile/context_choice.h"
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

/// Whether the classes differ in more than their events.
bool is_split_beyond_events(const std::vector<sample_class>& classes)
{
    return std::ranges::any_of(classes, [&](sample_class one) {
        one.event = classes[0].event;
        return one != classes[0];
    });
}

class class_arranger {
public:
    class_arranger(profile& sampled, const sample_selection& selection, const profile_options& options)
        : sampled_(sampled), contexts_(sampled.data.samples.contexts), selection_(selection),
          spec_(selection.spec()), options_(options), chosen_(choose_contexts(sampled, selection, options))
    {
    }

    std::vector<u32> arrange()
    {
        find_groups();
        std::vector<u32> context_classes = find_classes(wants_wall());
        if (wants_wall_to_save_columns())
            context_classes = find_classes(/*adds_up_wall=*/true);
        sampled_.totals.resize(sampled_.classes.size());
        sampled_.squared_values.resize(sampled_.classes.size());
        for (label_group& group : sampled_.groups)
            group.counts.resize(sampled_.classes.size());
        for (u32 number = 0; number < contexts_.size(); ++number)
            if (!chosen_.is_eligible[number] || sampled_.context_groups[number] == no_index)
                context_classes[number] = no_index;
        return context_classes;
    }

private:
    bool wants_wall() const
    {
        const bool suits_output = options_.wall == wall_use::always || options_.wall == wall_use::alone;
        return spec_.names_wall() || (suits_output && spec_.selects_all_of_wall());
    }

    bool wants_wall_to_save_columns() const
    {
        return options_.wall == wall_use::if_split && sampled_.events.size() > 1 &&
               spec_.selects_all_of_wall() &&
               (sampled_.groups_are_columns || is_split_beyond_events(sampled_.classes));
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
        for (strings& values : number_distinct(context_values, chosen_.counted, sampled_.context_groups))
            sampled_.groups.push_back({std::move(values)});
        if (sampled_.groups_are_columns && sampled_.groups.size() > most_columns)
            fail("--by={} has {} values, and the limit for columns is {}; choose some with label:KEY=GLOB",
                 join(options_.group_keys, ","), sampled_.groups.size(), most_columns);
    }

    std::vector<u32> find_classes(bool adds_up_wall)
    {
        report_events found = find_report_events(
            sampled_.data, chosen_.counted, adds_up_wall ? selection_.wall_contexts() : std::vector<bool>(),
            options_.merge_unit_mask);
        sampled_.events = std::move(found.events);
        const class_fields kept(options_);
        std::vector<sample_class> wanted;
        for (u32 number = 0; number < contexts_.size(); ++number) {
            const loaded_context& origin = contexts_[number];
            const bool by_cgroup = kept.cgroup && sampled_.data.recordings[origin.recording].separate_cgroup;
            wanted.push_back({.event = found.context_events[number],
                              .tgid = kept.tgid ? origin.tgid() : -1,
                              .tid = kept.tid ? origin.tid() : -1,
                              .cpu = kept.cpu ? origin.cpu() : -1,
                              .cgroup = by_cgroup ? printable(origin.labels[label_key::cgroup]) : "",
                              .group = sampled_.groups_are_columns ? sampled_.context_groups[number] : 0});
        }
        std::vector<u32> context_classes;
        sampled_.classes = number_distinct(wanted, chosen_.counted, context_classes);
        return context_classes;
    }

    profile& sampled_;
    const interner<loaded_context>& contexts_;
    const sample_selection& selection_;
    const specification& spec_;
    const profile_options& options_;
    const context_choice chosen_;
};

} // namespace

std::vector<u32> arrange_classes(profile& sampled, const sample_selection& selection,
                                 const profile_options& options)
{
    return class_arranger(sampled, selection, options).arrange();
}

} // namespace op

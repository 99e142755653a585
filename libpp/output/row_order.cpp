#include "libpp/output/row_order.h"

#include "libpp/profile/events.h"
#include "libutil++/base/error.h"

namespace op {
namespace {

/// Ties that the user's keys leave are broken by all keys, in this order.
constexpr std::pair<std::string_view, sort_key> named_sort_keys[] = {
    {"sample", sort_key::sample}, {"image", sort_key::image}, {"app-name", sort_key::app_name},
    {"symbol", sort_key::symbol}, {"debug", sort_key::debug}, {"vma", sort_key::vma},
};

sort_key sort_key_named(const std::string& wanted)
{
    strings names;
    for (const auto& [name, key] : named_sort_keys) {
        if (name == wanted)
            return key;
        names.emplace_back(name);
    }
    fail_usage("--sort: '{}' is not valid; give some of {}", wanted, join(names, ", "));
}

/// For each key, how many of the others sort before it.
template <typename Key>
std::vector<u32> ranks_of(const std::vector<Key>& keys)
{
    std::vector<Key> sorted = keys;
    std::sort(sorted.begin(), sorted.end());
    std::vector<u32> ranks;
    for (const Key& key : keys) {
        const auto place = std::lower_bound(sorted.begin(), sorted.end(), key);
        ranks.push_back(static_cast<u32>(place - sorted.begin()));
    }
    return ranks;
}

std::vector<u32> binary_ranks_by_name(const profile& sampled)
{
    std::vector<std::pair<std::string_view, std::string_view>> names;
    for (const binary& one : sampled.binaries)
        names.emplace_back(one.name, one.path);
    return ranks_of(names);
}

std::vector<u32> app_ranks_by_name(const profile& sampled)
{
    std::vector<std::string_view> names;
    for (const std::string& path : sampled.apps)
        names.push_back(base_name(path));
    return ranks_of(names);
}

/// What decides a row's rank before all else.
u64 leading_figure(const profile& sampled, const tallies& counts)
{
    return ranks_by_time(sampled) ? total_time(sampled, counts) : counts[0].value;
}

/// A row, with the figures that decide most comparisons worked out once.
struct sortable_row {
    const symbol_row* row;
    const function* subject;
    u64 leading;
    u64 in_all_classes;
    u32 image_rank;
    u32 app_rank;
};

std::strong_ordering compare_rows(const sortable_row& left, const sortable_row& right, sort_key key)
{
    switch (key) {
    case sort_key::sample: // largest first
        return std::tie(right.leading, right.in_all_classes) <=> std::tie(left.leading, left.in_all_classes);
    case sort_key::image:
        return left.image_rank <=> right.image_rank;
    case sort_key::app_name:
        return left.app_rank <=> right.app_rank;
    case sort_key::symbol:
        return left.subject->name <=> right.subject->name;
    case sort_key::debug:
        return std::tie(left.subject->declared.file, left.subject->declared.line) <=>
               std::tie(right.subject->declared.file, right.subject->declared.line);
    case sort_key::vma:
        break;
    }
    return left.subject->start.value <=> right.subject->start.value;
}

void sort_symbol_rows(std::vector<sortable_row>& rows, const layout& how)
{
    std::vector<sort_key> keys = how.sort;
    for (const auto& [name, key] : named_sort_keys)
        keys.push_back(key);
    std::stable_sort(rows.begin(), rows.end(), [&](const sortable_row& left, const sortable_row& right) {
        for (const sort_key key : keys) {
            const std::strong_ordering order = compare_rows(left, right, key);
            if (std::is_neq(order))
                return how.reverse ? std::is_gt(order) : std::is_lt(order);
        }
        return false;
    });
}

struct sortable_group {
    u32 number;
    std::pair<u64, u64> size; ///< the first event's value, and then the weight of all
};

} // namespace

std::vector<sort_key> parse_sort_keys(const std::string& list)
{
    std::vector<sort_key> keys;
    for (const std::string& name : split_list(lower(list)))
        keys.push_back(sort_key_named(name));
    return keys;
}

bool passes_threshold(const tallies& counts, const tallies& totals, double threshold)
{
    for (size_t klass = 0; klass < counts.size(); ++klass)
        if (percent_of(counts[klass], totals[klass]) >= threshold)
            return true;
    return false;
}

bool has_more_samples(const profile& sampled, const tallies& left, const tallies& right)
{
    const u64 left_figure = leading_figure(sampled, left);
    const u64 right_figure = leading_figure(sampled, right);
    if (left_figure != right_figure)
        return left_figure > right_figure;
    return total_weight(sampled, left) > total_weight(sampled, right);
}

std::vector<const symbol_row*> arrange_rows(const profile& sampled, const std::vector<symbol_row>& rows,
                                            const layout& how)
{
    const std::vector<u32> image_ranks = binary_ranks_by_name(sampled);
    const std::vector<u32> app_ranks = app_ranks_by_name(sampled);
    std::vector<sortable_row> chosen;
    for (const symbol_row& row : rows) {
        const function& subject = sampled.functions[row.function];
        if (subject.selected && passes_threshold(row.counts, sampled.totals, how.threshold))
            chosen.push_back({&row, &subject, leading_figure(sampled, row.counts),
                              total_weight(sampled, row.counts), image_ranks[subject.binary],
                              app_ranks[row.app]});
    }
    sort_symbol_rows(chosen, how);

    std::vector<const symbol_row*> arranged;
    for (const sortable_row& one : chosen)
        arranged.push_back(one.row);
    return arranged;
}

std::vector<u32> arrange_groups(const profile& sampled, const layout& how)
{
    if (!sampled.is_grouped())
        return {0};
    std::vector<sortable_group> chosen;
    for (u32 number = 0; number < sampled.groups.size(); ++number) {
        const tallies& counts = sampled.groups[number].counts;
        if (sum_of(counts).count != 0 && passes_threshold(counts, sampled.totals, how.threshold))
            chosen.push_back(
                {number, {value_of_first_event(sampled, counts), total_weight(sampled, counts)}});
    }
    std::ranges::stable_sort(chosen, [&](const sortable_group& left, const sortable_group& right) {
        return how.reverse ? left.size < right.size : left.size > right.size;
    });

    std::vector<u32> numbers;
    for (const sortable_group& group : chosen)
        numbers.push_back(group.number);
    return numbers;
}

std::vector<row_section> split_by_group(const profile& sampled, const std::vector<const symbol_row*>& rows,
                                        const layout& how)
{
    std::vector<row_section> sections;
    std::vector<u32> section_numbers(sampled.groups.size(), no_index);
    for (const u32 group : arrange_groups(sampled, how)) {
        section_numbers[group] = static_cast<u32>(sections.size());
        sections.push_back({group});
    }
    for (const symbol_row* row : rows) {
        const u32 section = section_numbers[row->group];
        if (section != no_index)
            sections[section].rows.push_back(row);
    }
    return sections;
}

} // namespace op

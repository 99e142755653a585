#include "libpp/output/row_order.h"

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

/// A row, with the figures that decide most comparisons worked out once.
struct sortable_row {
    const symbol_row* row;
    const function* subject;
    u64 in_first_class;
    u64 in_all_classes;
    u32 image_rank;
    u32 app_rank;
};

std::strong_ordering compare_rows(const sortable_row& left, const sortable_row& right, sort_key key)
{
    switch (key) {
    case sort_key::sample: // largest first
        return std::tie(right.in_first_class, right.in_all_classes) <=>
               std::tie(left.in_first_class, left.in_all_classes);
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

bool has_more_samples(const tallies& left, const tallies& right)
{
    if (left[0].value != right[0].value)
        return left[0].value > right[0].value;
    return sum_of(left).count > sum_of(right).count;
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
            chosen.push_back({&row, &subject, row.counts[0].value, sum_of(row.counts).count,
                              image_ranks[subject.binary], app_ranks[row.app]});
    }
    sort_symbol_rows(chosen, how);
    chosen.resize(std::min(chosen.size(), how.most_rows));

    std::vector<const symbol_row*> arranged;
    for (const sortable_row& one : chosen)
        arranged.push_back(one.row);
    return arranged;
}

} // namespace op

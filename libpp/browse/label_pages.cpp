// The keys of the labels, and the values of a key.
#include "libpp/browse/cost_columns.h"

#include <set>

namespace op::browse {
namespace {

std::string shown_value(const std::string& key, const std::string& value)
{
    return printable(value.empty() ? strf("[no {}]", key) : value);
}

const label_set& labels_of(const snapshot& all, u32 context)
{
    return all.sampled.data.samples.contexts[context].labels;
}

std::map<u32, tally> amounts_by_context(const chosen_samples& chosen)
{
    std::map<u32, tally> amounts;
    for (const stack_row* row : chosen.rows())
        amounts[row->context] += row->amount;
    return amounts;
}

/// The samples of each combination of the keys' values, the largest first.
std::vector<std::pair<label_filter, tally>> groups_of(const snapshot& all, const chosen_samples& chosen,
                                                      const strings& keys)
{
    std::map<label_filter, tally> amounts;
    for (const auto& [context, amount] : amounts_by_context(chosen)) {
        label_filter values;
        for (const std::string& key : keys)
            values[key] = labels_of(all, context)[key];
        amounts[values] += amount;
    }
    std::vector<std::pair<label_filter, tally>> groups(amounts.begin(), amounts.end());
    std::ranges::stable_sort(groups, std::greater(), [](const auto& group) { return group.second.value; });
    return groups;
}

} // namespace

page label_keys_page(const page_request& request)
{
    const label_filter& filter = request.chosen.choice().labels;
    const chosen_samples unfiltered(request.all, {.event = request.chosen.choice().event});
    std::set<std::string> keys;
    for (const auto& [context, amount] : amounts_by_context(unfiltered))
        for (const label& one : labels_of(request.all, context).list())
            keys.emplace(one.key);

    page made{.title = "Labels",
              .columns = {{.title = "values"}},
              .text_title = "label",
              .hints = {"Enter values", "/ search", "Esc back"}};
    std::vector<page_row> uniform; // these cannot split the samples, so they come last
    for (const std::string& key : keys) {
        const auto groups = groups_of(request.all, unfiltered, {key});
        strings values;
        for (const auto& [labels, amount] : groups)
            values.push_back(shown_value(key, labels.at(key)));
        page_row row{.cells = {std::to_string(groups.size())},
                     .text = printable(key),
                     .id = key,
                     .opens = topic{page_kind::label_values, key},
                     .detail = join(values, ", ")};
        if (filter.contains(key))
            row.text += " = " + shown_value(key, filter.at(key));
        (groups.size() > 1 ? made.rows : uniform).push_back(std::move(row));
    }
    made.rows.insert(made.rows.end(), uniform.begin(), uniform.end());
    if (made.rows.empty())
        made.notes = {"These samples have no labels; add some with --label=KEY=VALUE when recording."};
    return made;
}

page label_values_page(const page_request& request)
{
    // The keys' own filter is lifted, so that their other values can be chosen.
    const strings keys = split_list(request.about.subject);
    sample_choice wider = request.chosen.choice();
    for (const std::string& key : keys)
        wider.labels.erase(key);
    const chosen_samples chosen(request.all, wider);
    const cost_columns figures(request.all, chosen);
    page made{.title = "Samples by " + printable(join(keys, " and ")),
              .columns = figures.titles(),
              .text_title = printable(join(keys, ", ")),
              .hints = {"Enter show only these", "/ search", "L labels", "Esc back"},
              .is_filtered = true};

    const auto add_row = [&](const std::string& text, const tally& amount, label_filter filter) {
        if (!request.search.matches(text))
            return;
        page_row& row = made.rows.emplace_back(figures.row_for({amount, amount}));
        row.text = row.id = row.detail = text;
        filter.insert(wider.labels.begin(), wider.labels.end());
        row.labels = std::move(filter);
    };
    auto groups = groups_of(request.all, chosen, keys);
    if (request.wanted.how.reverse)
        std::ranges::reverse(groups);
    for (const auto& [labels, amount] : groups) {
        strings values;
        for (const std::string& key : keys)
            values.push_back(shown_value(key, labels.at(key)));
        if (chosen.percent(amount) >= request.wanted.how.threshold)
            add_row(join(values, ", "), amount, labels);
    }
    if (wider != request.chosen.choice())
        add_row("(all values)", chosen.total(), {});
    return made;
}

} // namespace op::browse

#include "libpp/output/html_samples.h"

#include "libpp/output/header.h"
#include "libpp/output/html_packing.h"
#include "libpp/output/run_meter.h"
#include "libpp/profile/events.h"

namespace op {
namespace {

/// Each node's place in a depth-first walk. The page then finds a subtree as one run of nodes.
std::vector<u32> preorder_of(const prefix_tree& tree)
{
    std::vector<u32> sizes(tree.size(), 1);
    for (u32 node = tree.size() - 1; node != 0; --node)
        sizes[tree[node].parent] += sizes[node];
    std::vector<u32> places(tree.size());
    std::vector<u32> next_child_places(tree.size(), 1);
    for (u32 node = 1; node < tree.size(); ++node) {
        places[node] = next_child_places[tree[node].parent];
        next_child_places[tree[node].parent] += sizes[node];
        next_child_places[node] = places[node] + 1;
    }
    return places;
}

std::string packed_nodes(const prefix_tree& tree, const std::vector<u32>& places)
{
    std::vector<u32> nodes(tree.size());
    for (u32 node = 0; node < tree.size(); ++node)
        nodes[places[node]] = node;
    std::string list;
    for (const u32 node : nodes) {
        append_packed(list, places[node] - places[tree[node].parent]);
        append_packed(list, tree[node].label);
    }
    return list;
}

/// Events of one name differ in their period or in what they sample, and must stay apart.
std::string page_name_of(const profile& side, const report_event& counted)
{
    const auto namesakes = std::ranges::count(side.events, counted.summary.name,
                                              [](const report_event& one) { return one.summary.name; });
    return printable(namesakes > 1 ? strf("{}:{}", counted.summary.name, counted.summary.count)
                                   : counted.summary.name);
}

/// The event's place on the recording's command line. `wall` comes first.
size_t recorded_rank_of(const profile& side, const report_event& counted)
{
    if (counted.is_wall)
        return 0;
    const std::vector<event>& recorded = distinct_cpus(side).at(0)->events;
    const auto place = std::ranges::find(recorded, counted.summary.name, &event::name);
    return 1 + static_cast<size_t>(place - recorded.begin());
}

/// What a sample's stored weight must be multiplied by to give its value.
u64 value_of_unit_weight(const report_event& counted)
{
    return std::max<u64>(counted.summary.tally_of(1).value, 1);
}

bool is_counted_in_samples(const report_event& counted)
{
    return !counted.summary.weighted && !counted.shows_value;
}

/// The value of a typical sample, from which noise follows. Measured time is no noisier than a clock.
double typical_value(const profile& side, u32 event_number)
{
    double squares = 0;
    double sum = 0;
    for (size_t klass = 0; klass < side.classes.size(); ++klass) {
        if (side.classes[klass].event != event_number)
            continue;
        squares += side.squared_values[klass];
        sum += static_cast<double>(side.totals[klass].value);
    }
    const report_event& counted = side.events[event_number];
    const double typical = sum > 0 ? squares / sum : 1;
    if (!counted.shows_time())
        return typical;
    u64 period = default_clock_period;
    for (const u32 number : counted.periods)
        period = std::max(period, side.data.samples.events[number].count);
    return std::min(typical, static_cast<double>(period));
}

nlohmann::json page_events(const std::vector<const profile*>& sides)
{
    nlohmann::json events;
    for (u32 number = 0; number < sides[0]->events.size(); ++number) {
        const report_event& counted = sides[0]->events[number];
        nlohmann::json one = {
            {"name", page_name_of(*sides[0], counted)},     {"unit", name_of(counted.summary.unit)},
            {"rank", recorded_rank_of(*sides[0], counted)}, {"isWall", counted.is_wall},
            {"isExact", is_exact_count(counted.summary)},   {"hasSamples", is_counted_in_samples(counted)}};
        for (const profile* side : sides) {
            const u32 own_number = std::min(number, static_cast<u32>(side->events.size() - 1));
            const report_event& own = side->events[own_number];
            one["step"].push_back(is_counted_in_samples(own) ? value_of_unit_weight(own) : 1);
            one["typical"].push_back(typical_value(*side, own_number));
        }
        events.push_back(std::move(one));
    }
    return events;
}

/// Numbers the contexts and the sets of labels that samples have.
class context_packer {
public:
    explicit context_packer(const std::vector<const profile*>& sides) : sides_(sides)
    {
        for (const profile* side : sides)
            numbers_.emplace_back(side->data.samples.contexts.size(), no_index);
    }

    u32 number_of(const html_sample& sample)
    {
        u32& number = numbers_[sample.side][sample.row->context];
        if (number != no_index)
            return number;
        const profile& side = *sides_[sample.side];
        const loaded_context& origin = side.data.samples.contexts[sample.row->context];
        append_packed(list_, sample.side);
        append_packed(list_, side.classes[sample.row->klass].event);
        append_packed(list_, origin.slot);
        append_packed(list_, side.is_waiting(sample.row->context) ? 1 : 0);
        append_packed(list_, label_sets_.add(origin.labels));
        number = count_++;
        return number;
    }

    void describe(nlohmann::json& page) const
    {
        page["contexts"] = list_;
        for (const label_set& labels : label_sets_) {
            nlohmann::json& pairs = page["labels"].emplace_back(nlohmann::json::object());
            for (const label& one : labels.list())
                pairs[printable(one.key)] = printable(one.value);
        }
    }

private:
    const std::vector<const profile*>& sides_;
    std::vector<std::vector<u32>> numbers_; ///< by side and loaded context
    u32 count_ = 0;
    std::string list_;
    interner<label_set> label_sets_;
};

} // namespace

void describe_samples(nlohmann::json& page, const std::vector<const profile*>& sides,
                      const html_stacks& stacks)
{
    const std::vector<u32> places = preorder_of(stacks.tree);
    page["nodes"] = packed_nodes(stacks.tree, places);
    page["events"] = page_events(sides);
    page["labels"] = nlohmann::json::array();

    context_packer contexts(sides);
    std::string list;
    for (const html_sample& sample : stacks.samples) {
        append_packed(list, places[sample.node]);
        append_packed(list, places[sample.node] - places[sample.counted_node]);
        append_packed(list, contexts.number_of(sample));
        const report_event& counted = sides[sample.side]->report_event_of(sample.row->klass);
        append_packed(list, weight_of(counted, sample.row->amount));
    }
    page["samples"] = std::move(list);
    contexts.describe(page);
}

} // namespace op

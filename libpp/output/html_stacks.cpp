#include "libpp/output/html_stacks.h"

#include "libpp/output/function_stacks.h"
#include "libpp/profile/events.h"

#include <tsl/robin_map.h>

namespace op {
namespace {

/// report.css has a colour for each of these.
const char* colour_class_of(image_kind kind)
{
    switch (kind) {
    case image_kind::kernel:
        return "kernel";
    case image_kind::module:
        return "module";
    case image_kind::bpf:
    case image_kind::anonymous:
        return "jit";
    case image_kind::unknown:
    case image_kind::truncated:
        return "other";
    default:
        return "user";
    }
}

/// The page adds up the events of one name. Those that differ in their period must stay apart, since they may
/// cover the same time, and their counts stand for different amounts.
strings page_event_names(const profile& side)
{
    strings names;
    for (const report_event& one : side.events) {
        const event& counted = one.summary;
        const bool has_other_periods = std::ranges::any_of(side.events, [&](const report_event& other) {
            return other.summary.name == counted.name && other.summary.count != counted.count;
        });
        names.push_back(
            printable(has_other_periods ? strf("{}:{}", counted.name, counted.count) : counted.name));
    }
    return names;
}

/// Copies a profile's stacks into the page's tree. A prefix that was copied before is not walked again.
class stack_copier {
public:
    stack_copier(const profile& side, const std::vector<u32>& frames, prefix_tree& target)
        : source_(side), frames_(frames), target_(target)
    {
    }

    /// Copies the stack that ends at a node of `profile::stacks` to below `root`, and returns its leaf.
    u32 copy_below(u32 root, u32 stack_node)
    {
        const auto key_of = [root](u32 node) { return u64{root} << 32 | node; };
        u32 node = source_.nodes[stack_node];
        while (node != 0 && !copies_.contains(key_of(node))) {
            uncopied_.push_back(node);
            node = source_.tree[node].parent;
        }
        u32 copy = node == 0 ? root : copies_.at(key_of(node));
        while (!uncopied_.empty()) {
            node = uncopied_.back();
            uncopied_.pop_back();
            copy = target_.child(copy, frames_[source_.tree[node].label]);
            copies_[key_of(node)] = copy;
        }
        return copy;
    }

private:
    const function_stacks source_;
    const std::vector<u32>& frames_;
    prefix_tree& target_;
    tsl::robin_map<u64, u32, number_hash> copies_; ///< by root, and node of `source_`
    std::vector<u32> uncopied_;                    ///< innermost first
};

constexpr unsigned page_slot_bits = 16;

nlohmann::json as_runs_of_four(const count_table& sums)
{
    constexpr u64 slot_mask = (u64{1} << page_slot_bits) - 1;
    nlohmann::json samples = nlohmann::json::array();
    for (const count_table::entry& sum : sums.entries()) {
        samples.push_back(sum.place >> page_slot_bits);
        samples.push_back(sum.context);
        samples.push_back(sum.place & slot_mask);
        samples.push_back(sum.amount.value);
    }
    return samples;
}

} // namespace

const char* page_unit_of(const report_event& counted)
{
    return counted.summary.weighted || counted.shows_value ? name_of(counted.summary.unit) : "samples";
}

html_stacks::html_stacks(const profile& sampled, const profile* baseline)
{
    if (baseline)
        pairing_.emplace(*baseline, sampled);
}

std::vector<u32> html_stacks::add_frames(const profile& side)
{
    std::vector<u32> numbers;
    std::map<std::pair<u32, std::string>, u32> namesakes; // by binary and name
    for (u32 number = 0; number < side.functions.size(); ++number) {
        const function& subject = side.functions[number];
        const binary& holder = side.binary_of(number);
        page_frame made{side.frame_name(number), holder.name, colour_class_of(holder.kind)};
        if (pairing_) {
            made.name = pairing_->of_function(made.name);
            made.image = (*pairing_)(holder.path);
        } else if (subject.inlined_into == no_index) {
            made.namesakes_before = namesakes[{subject.binary, subject.name}]++;
        }
        numbers.push_back(frames_.add(made));
    }
    return numbers;
}

u32 html_stacks::root_of(const profile& side, const stack_row& row)
{
    u32 parent = 0;
    for (const std::string& value : side.group_names(side.context_groups[row.context]))
        parent = tree_.child(parent, frames_.add({value, "", "process"}));
    const std::string_view executable = side.data.samples.contexts[row.context].app();
    const bool is_paired = pairing_ && !executable.empty();
    const std::string name = is_paired ? (*pairing_)(printable(executable)) : side.process_name(row);
    return tree_.child(parent, frames_.add({name, "", "process"}));
}

void html_stacks::add_row(count_table& sums, const profile& side, const strings& event_names,
                          const stack_row& row, u32 subject)
{
    // The page adds wall up itself, so that it can tell the two parts by their colours.
    const report_event& counted = side.report_event_of(row.klass);
    const char* part_of_wall = side.is_waiting(row.context) ? "waiting" : "running";
    const u32 event_number =
        events_.add(counted.is_wall ? part_of_wall : event_names[side.classes[row.klass].event]);
    if (event_number == units_.size()) {
        units_.emplace_back(page_unit_of(counted));
        shows_values_ = shows_values_ || counted.shows_value;
        if (counted.is_wall)
            wall_parts_[part_of_wall] = event_number;
    }
    const u32 slot = side.data.samples.contexts[row.context].slot;
    sums.add(event_number, u64{subject} << page_slot_bits | slot,
             {row.amount.count, weight_of(counted, row.amount)});
}

nlohmann::json html_stacks::add_samples(const profile& side, const std::vector<u32>& frames)
{
    const strings event_names = page_event_names(side);
    stack_copier copier(side, frames, tree_);
    count_table sums;
    for (const stack_row& row : side.stack_rows)
        add_row(sums, side, event_names, row, copier.copy_below(root_of(side, row), row.node));
    return as_runs_of_four(sums);
}

nlohmann::json html_stacks::add_own_samples(const profile& side, const std::vector<u32>& frames)
{
    const strings event_names = page_event_names(side);
    count_table sums;
    for (const stack_row& row : side.stack_rows)
        add_row(sums, side, event_names, row, frames[side.sites[row.site].frames[0].function]);
    return as_runs_of_four(sums);
}

void html_stacks::describe(nlohmann::json& page) const
{
    page["frames"] = nlohmann::json::array();
    for (const page_frame& one : frames_)
        page["frames"].push_back({one.name, one.image, one.colour_class});
    for (u32 node = 0; node < tree_.size(); ++node) {
        page["parents"].push_back(node - tree_[node].parent); // a distance has fewer digits
        page["labels"].push_back(tree_[node].label);
    }
    page["events"] = events_.values();
    if (shows_values_)
        page["units"] = units_;
    if (!wall_parts_.empty())
        page["wall"] = wall_parts_;
}

} // namespace op

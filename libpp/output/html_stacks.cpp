#include "libpp/output/html_stacks.h"

namespace op {
namespace {

/// Copies one side's stacks into the page's tree.
class stack_copier {
public:
    stack_copier(const profile& sampled, u32 side, html_functions& functions, html_stacks& target)
        : sampled_(sampled), side_(side), functions_(functions), target_(target),
          site_frames_(sampled.sites.size())
    {
    }

    html_sample copy_counted_site(const stack_row& row)
    {
        const u32 node = descend(root_of(row), row.site);
        return {node, node, side_, &row};
    }

    html_sample copy_whole(const stack_row& row)
    {
        u32 node = root_of(row);
        u32 counted_node = no_index;
        for (const u32 site_number : sites_of(row)) {
            node = descend(node, site_number);
            if (site_number == row.site)
                counted_node = node;
        }
        return {node, counted_node == no_index ? node : counted_node, side_, &row};
    }

    /// For a tree that is full. Unless it has the whole stack already, the missing callers are left out, all
    /// but the innermost in the user's code, which the page charges. Tells whether any were.
    std::pair<html_sample, bool> copy_known_part(const stack_row& row)
    {
        const auto [known, missing] = known_part_of(row);
        if (missing.empty())
            return {copy_whole(row), false};
        const auto counted = std::find(missing.rbegin(), missing.rend(), row.site);
        const auto charged = std::find_if(counted, missing.rend(),
                                          [&](u32 site_number) { return has_users_code(site_number); });
        u32 node = gap_below(known);
        if (charged != counted && charged != missing.rend()) {
            node = descend(node, *charged);
            if (charged != std::next(counted))
                node = gap_below(node);
        }
        node = descend(node, row.site);
        return {{node, node, side_, &row}, true};
    }

private:
    /// Outermost first.
    const std::vector<u32>& sites_of(const stack_row& row)
    {
        path_.clear();
        for (u32 node = row.node; node != 0; node = sampled_.stacks[node].parent)
            path_.push_back(sampled_.stacks[node].label);
        std::ranges::reverse(path_);
        return path_;
    }

    /// Outermost first.
    const std::vector<u32>& frames_at(u32 site_number)
    {
        std::vector<u32>& numbers = site_frames_[site_number];
        const std::vector<site_frame>& levels = sampled_.sites[site_number].frames;
        if (numbers.empty())
            for (auto level = levels.rbegin(); level != levels.rend(); ++level)
                numbers.push_back(target_.frames.add({functions_.number_of(side_, level->function),
                                                      level->source == no_index ? 0 : side_, level->source,
                                                      level->where.line, level != levels.rbegin()}));
        return numbers;
    }

    u32 descend(u32 node, u32 site_number)
    {
        for (const u32 frame_number : frames_at(site_number))
            node = target_.tree.child(node, frame_number);
        return node;
    }

    /// The node of the longest start of a stack that the tree has, and the sites that follow that start.
    std::pair<u32, std::span<const u32>> known_part_of(const stack_row& row)
    {
        u32 known = root_of(row);
        for (std::span<const u32> rest = sites_of(row); !rest.empty(); rest = rest.subspan(1)) {
            u32 node = known;
            for (const u32 frame_number : frames_at(rest.front())) {
                node = target_.tree.find(node, frame_number);
                if (node == 0)
                    return {known, rest};
            }
            known = node;
        }
        return {known, {}};
    }

    bool has_users_code(u32 site_number) const
    {
        return std::ranges::any_of(sampled_.sites[site_number].frames, [&](const site_frame& level) {
            return is_users_code(functions_.kind_of(functions_.number_of(side_, level.function)));
        });
    }

    u32 gap_below(u32 parent) { return heading_below(parent, "[frames left out]"); }

    u32 heading_below(u32 parent, const std::string& name)
    {
        return target_.tree.child(parent, target_.frames.add({functions_.add_heading(name)}));
    }

    /// The node below which a stack's frames hang: its process, below the labels of --by.
    u32 root_of(const stack_row& row)
    {
        const auto [known, is_new] = roots_.try_emplace({row.context, row.app});
        u32& root = known->second;
        if (is_new) {
            for (const std::string& value : sampled_.group_names(sampled_.context_groups[row.context]))
                root = heading_below(root, value);
            root = heading_below(root, functions_.process_name(sampled_, row));
        }
        return root;
    }

    const profile& sampled_;
    u32 side_;
    html_functions& functions_;
    html_stacks& target_;
    std::vector<std::vector<u32>> site_frames_;
    std::map<std::pair<u32, u32>, u32> roots_; ///< by context and application
    std::vector<u32> path_;
};

struct weighed_row {
    double percent; ///< of its event
    u32 side;
    const stack_row* row;
};

std::vector<weighed_row> rows_by_weight(const std::vector<const profile*>& sides)
{
    std::vector<weighed_row> rows;
    for (u32 side = 0; side < sides.size(); ++side) {
        const profile& sampled = *sides[side];
        std::vector<tally> totals(sampled.events.size());
        for (size_t klass = 0; klass < sampled.classes.size(); ++klass)
            totals[sampled.classes[klass].event] += sampled.totals[klass];
        for (const stack_row& row : sampled.stack_rows)
            rows.push_back({percent_of(row.amount, totals[sampled.classes[row.klass].event]), side, &row});
    }
    std::ranges::stable_sort(rows, std::greater(), &weighed_row::percent);
    return rows;
}

} // namespace

html_stacks::html_stacks(const std::vector<const profile*>& sides, html_functions& functions, bool is_flat,
                         u32 node_limit)
{
    frames.add({functions.add_heading("all")}); // the root's label
    std::vector<stack_copier> copiers;
    for (u32 side = 0; side < sides.size(); ++side)
        copiers.emplace_back(*sides[side], side, functions, *this);

    double all = 0;
    double shortened = 0;
    for (const auto& [percent, side, row] : rows_by_weight(sides)) {
        stack_copier& copier = copiers[side];
        all += percent;
        if (is_flat) {
            samples.push_back(copier.copy_counted_site(*row));
        } else if (tree.size() < node_limit) {
            samples.push_back(copier.copy_whole(*row));
        } else {
            const auto [sample, is_shortened] = copier.copy_known_part(*row);
            samples.push_back(sample);
            shortened += is_shortened ? percent : 0;
        }
    }
    shortened_percent = all > 0 ? 100 * shortened / all : 0;
}

} // namespace op

#include "libpp/profile/stack_builder.h"

namespace op {
namespace {

class stack_builder {
public:
    stack_builder(profile& sampled, const profile_options& options, row_builder& rows,
                  site_resolver& resolver)
        : sampled_(sampled), samples_(sampled.data.samples), options_(options), rows_(rows),
          resolver_(resolver), selected_nodes_(samples_.stacks.size()),
          sites_(samples_.frames.size(), no_index)
    {
        selected_nodes_.insert(0);
    }

    void add_stacks()
    {
        const std::vector<count_table::entry>& entries = samples_.stack_counts.entries();
        const size_t rows_of_one_frame = sampled_.stack_rows.size();
        sampled_.stack_rows.reserve(rows_of_one_frame + entries.size());
        for (size_t index = 0; index < entries.size(); ++index) {
            if (index + resolver_lookahead < entries.size())
                resolver_.expect(leaf_of(entries[index + resolver_lookahead]));
            add_stack(entries[index]);
        }
        take_over_loaded_tree(rows_of_one_frame);
    }

    void add_arcs()
    {
        for (const arc& call : samples_.arcs) {
            const std::optional<row_destination> to = rows_.destination_of(call.context, call.caller.image);
            if (!to)
                continue;
            const u32 caller = resolver_.site_of(call.caller);
            const u32 callee = resolver_.site_of(call.callee);
            const tally amount = samples_.events[samples_.contexts[call.context].event].tally_of(call.count);
            if (lacks_file(caller) || lacks_file(callee))
                sampled_.arcs_left_out += call.count;
            else
                sampled_.arc_rows.push_back({to->group, to->app, to->klass, caller, callee, amount});
        }
    }

    /// Callers may lie in images, and so under applications, that have no samples of their own.
    void number_apps_of_callers()
    {
        sampled_.merges_apps = options_.merge_lib;
        for (const loaded_context& origin : samples_.contexts)
            sampled_.context_apps.push_back(sampled_.apps.add(printable(origin.app())));
        for (const binary& one : sampled_.binaries)
            sampled_.binary_apps.push_back(sampled_.apps.add(one.path));
    }

private:
    frame leaf_of(const count_table::entry& stack) const
    {
        return samples_.frames[samples_.stacks[static_cast<u32>(stack.place)].label];
    }

    const function& function_at(u32 site_number) const
    {
        return sampled_.functions[sampled_.sites[site_number].frames[0].function];
    }

    bool lacks_file(u32 site_number) const
    {
        return sampled_.binaries[function_at(site_number).binary].opened->lacks_file;
    }

    void add_stack(const count_table::entry& stack)
    {
        const frame counted_at = rows_.counted_place_of(stack);
        std::optional<row_destination> to = rows_.destination_of(stack.context, counted_at.image);
        if (!to)
            to = rows_.add_if_caller_selects(stack);
        if (!to)
            return;
        const auto node = static_cast<u32>(stack.place);
        select_with_callers(node);
        const u32 site_number = counted_at == leaf_of(stack) ? sites_[samples_.stacks[node].label]
                                                             : resolver_.site_of(counted_at);
        const bool filters_stacks = options_.filters_symbols() && !options_.filter_keeps_stacks;
        if (!filters_stacks || function_at(site_number).selected)
            sampled_.stack_rows.push_back(
                {node, site_number, to->app, to->klass, stack.context, stack.amount});
    }

    /// Resolves the frames of the nodes that were not selected yet, outermost first.
    void select_with_callers(u32 leaf)
    {
        for (u32 node = leaf; !selected_nodes_.contains(node); node = samples_.stacks[node].parent) {
            selected_nodes_.insert(node);
            if (const u32 frame_number = samples_.stacks[node].label; sites_[frame_number] == no_index)
                unresolved_.push_back(frame_number);
        }
        for (; !unresolved_.empty(); unresolved_.pop_back())
            sites_[unresolved_.back()] = resolver_.site_of(samples_.frames[unresolved_.back()]);
    }

    /// The loaded tree may take most of the report's memory, so it becomes the profile's instead of being
    /// copied. The first rows are from recordings without stacks, and their nodes are added to it.
    void take_over_loaded_tree(size_t rows_of_one_frame)
    {
        const prefix_tree single_frames = std::move(sampled_.stacks);
        sampled_.stacks = std::exchange(sampled_.data.samples.stacks, {});
        sampled_.data.samples.stack_counts = {};
        selected_nodes_.finish();
        sampled_.stacks.prune(selected_nodes_, sites_);

        const u32 last_loaded = sampled_.stacks.size() - 1;
        for (u32 node = 1; node < single_frames.size(); ++node)
            sampled_.stacks.append(0, single_frames[node].label);
        for (size_t index = 0; index < sampled_.stack_rows.size(); ++index) {
            u32& node = sampled_.stack_rows[index].node;
            node = index < rows_of_one_frame ? last_loaded + node : selected_nodes_.rank_of(node);
        }
    }

    profile& sampled_;
    const loaded_samples& samples_;
    const profile_options& options_;
    row_builder& rows_;
    site_resolver& resolver_;
    ranked_set selected_nodes_;   ///< of the loaded tree
    std::vector<u32> sites_;      ///< for each loaded frame, its site, or no_index
    std::vector<u32> unresolved_; ///< loaded frames, innermost first
};

} // namespace

void add_stacks_and_arcs(profile& sampled, const profile_options& options, row_builder& rows,
                         site_resolver& resolver)
{
    stack_builder builder(sampled, options, rows, resolver);
    builder.add_stacks();
    builder.add_arcs();
    builder.number_apps_of_callers();
}

} // namespace op

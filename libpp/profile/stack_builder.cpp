#include "libpp/profile/stack_builder.h"

namespace op {
namespace {

class stack_builder {
public:
    stack_builder(profile& sampled, const profile_options& options, row_builder& rows,
                  site_resolver& resolver)
        : sampled_(sampled), samples_(sampled.data.samples), options_(options), rows_(rows),
          resolver_(resolver), nodes_(samples_.stacks.size(), no_index),
          sites_(samples_.frames.size(), no_index)
    {
        nodes_[0] = 0;
    }

    void add_stacks()
    {
        const std::vector<count_table::entry>& entries = samples_.stack_counts.entries();
        sampled_.stacks.reserve(sampled_.stacks.size() + nodes_.size());
        sampled_.stack_rows.reserve(sampled_.stack_rows.size() + entries.size());
        for (size_t index = 0; index < entries.size(); ++index) {
            if (index + resolver_lookahead < entries.size())
                resolver_.expect(leaf_of(entries[index + resolver_lookahead]));
            add_stack(entries[index]);
        }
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
        const u32 node = resolved_node(static_cast<u32>(stack.place));
        const u32 site_number =
            counted_at == leaf_of(stack) ? sampled_.stacks[node].label : resolver_.site_of(counted_at);
        const bool filters_stacks = options_.filters_symbols() && !options_.filter_keeps_stacks;
        if (!filters_stacks || function_at(site_number).selected)
            sampled_.stack_rows.push_back(
                {node, site_number, to->app, to->klass, stack.context, stack.amount});
    }

    /// The profile's node for a loaded one. It is added, below its callers, if it is new.
    u32 resolved_node(u32 leaf)
    {
        for (u32 node = leaf; nodes_[node] == no_index; node = samples_.stacks[node].parent)
            unresolved_.push_back(node);
        while (!unresolved_.empty()) {
            const u32 node = unresolved_.back();
            unresolved_.pop_back();
            const u32 frame_number = samples_.stacks[node].label;
            if (sites_[frame_number] == no_index)
                sites_[frame_number] = resolver_.site_of(samples_.frames[frame_number]);
            nodes_[node] = sampled_.stacks.append(nodes_[samples_.stacks[node].parent], sites_[frame_number]);
        }
        return nodes_[leaf];
    }

    profile& sampled_;
    const loaded_samples& samples_;
    const profile_options& options_;
    row_builder& rows_;
    site_resolver& resolver_;
    std::vector<u32> nodes_;      ///< for each loaded node, the profile's, or no_index
    std::vector<u32> sites_;      ///< for each loaded frame, its site, or no_index
    std::vector<u32> unresolved_; ///< loaded nodes, innermost first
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

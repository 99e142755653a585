#include "libpp/output/call_graph.h"

#include "libpp/output/function_stacks.h"

#include <tsl/robin_map.h>

namespace op {
namespace {

class call_graph_builder {
public:
    explicit call_graph_builder(const profile& sampled) : sampled_(sampled) {}

    call_graph build()
    {
        for (const symbol_row& row : sampled_.rows) {
            const u32 number = row_of({row.group, row.app, row.function});
            graph_.rows[number].counts = row.counts;
            graph_.entries[number].self = row.counts;
        }
        add_arcs();
        add_stacks();
        return std::move(graph_);
    }

private:
    /// Adds the row if it is new.
    u32 row_of(const row_key& key)
    {
        const auto next_number = static_cast<u32>(graph_.rows.size());
        const auto [known, is_new] = row_numbers_.try_emplace(key, next_number);
        if (is_new) {
            const tallies none(sampled_.classes.size());
            graph_.rows.push_back({key.group, key.app, key.subject, none});
            graph_.entries.push_back({.inclusive = none, .self = none});
            last_stack_of_row_.push_back(0);
        }
        return known->second;
    }

    void add_call(u32 caller, u32 callee, u32 klass, const tally& amount)
    {
        const auto add_to_list = [&](call_graph::calls& list, u32 other) {
            tallies& counts = list.try_emplace(other, sampled_.classes.size()).first->second;
            counts[klass] += amount;
        };
        add_to_list(graph_.entries[caller].callees, callee);
        add_to_list(graph_.entries[callee].callers, caller);
    }

    void add_arcs()
    {
        for (const arc_row& call : sampled_.arc_rows) {
            const u32 caller = row_of({call.group, call.app, sampled_.sites[call.caller].frames[0].function});
            const u32 callee = row_of({call.group, call.app, sampled_.sites[call.callee].frames[0].function});
            add_call(caller, callee, call.klass, call.amount);
        }
    }

    void add_stacks()
    {
        // Stacks that differ only in their addresses are walked once.
        const function_stacks stacks(sampled_);
        std::map<std::tuple<u32, u32, u32>, tally> distinct;
        for (const stack_row& row : sampled_.stack_rows)
            distinct[{row.context, row.klass, stacks.nodes[row.node]}] += row.amount;
        for (const auto& [key, amount] : distinct) {
            const auto [context_number, klass, leaf] = key;
            add_stack(stacks.tree, leaf, context_number, klass, amount);
        }
        for (const stack_row& row : sampled_.stack_rows)
            if (const u32 innermost = sampled_.stacks[row.node].label; innermost != row.site)
                move_self_samples(row, innermost);
    }

    void move_self_samples(const stack_row& row, u32 innermost_site)
    {
        const auto function_at = [&](u32 site_number) {
            return sampled_.sites[site_number].frames[0].function;
        };
        const u32 group = sampled_.context_groups[row.context];
        const u32 from = row_of({group, row.app, function_at(row.site)});
        const u32 to = row_in_stack(row.context, function_at(innermost_site));
        tally& left = graph_.entries[from].self[row.klass];
        left.count -= std::min(left.count, row.amount.count);
        left.value -= std::min(left.value, row.amount.value);
        graph_.entries[to].self[row.klass] += row.amount;
    }

    u32 row_in_stack(u32 context_number, u32 function_number)
    {
        const u32 app = sampled_.app_for(context_number, sampled_.functions[function_number].binary);
        return row_of({sampled_.context_groups[context_number], app, function_number});
    }

    void add_stack(const prefix_tree& functions, u32 leaf, u32 context_number, u32 klass, const tally& amount)
    {
        ++stacks_added_;
        u32 callee = no_index;
        for (u32 node = leaf; node != 0; node = functions[node].parent) {
            const u32 row = row_in_stack(context_number, functions[node].label);
            const bool is_recursion = last_stack_of_row_[row] == stacks_added_;
            if (!is_recursion)
                graph_.entries[row].inclusive[klass] += amount;
            last_stack_of_row_[row] = stacks_added_;
            if (callee != no_index)
                add_call(row, callee, klass, amount);
            callee = row;
        }
    }

    const profile& sampled_;
    call_graph graph_;
    tsl::robin_map<row_key, u32, row_key_hash> row_numbers_;
    size_t stacks_added_ = 0;
    std::vector<size_t> last_stack_of_row_; ///< `stacks_added_` when the row was last met in a stack
};

} // namespace

call_graph build_call_graph(const profile& sampled)
{
    return call_graph_builder(sampled).build();
}

} // namespace op

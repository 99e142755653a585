#include "libpp/output/call_graph.h"

namespace op {

function_stacks::function_stacks(const profile& p, std::span<const u32> labels) : nodes(p.stacks.size())
{
    // The sites' labels, outermost first, packed so that they stay in the CPU's cache.
    std::vector<u32> packed, starts{0};
    for (const site& s : p.sites) {
        for (auto level = s.frames.rbegin(); level != s.frames.rend(); ++level)
            packed.push_back(labels.empty() ? level->function : labels[level->function]);
        starts.push_back(static_cast<u32>(packed.size()));
    }
    for (u32 node = 1; node < p.stacks.size(); ++node) {
        nodes[node] = nodes[p.stacks[node].parent];
        const u32 site = p.stacks[node].label;
        for (u32 at = starts[site]; at != starts[site + 1]; ++at)
            nodes[node] = tree.child(nodes[node], packed[at]);
    }
}

std::vector<const symbol_row*> call_graph::arrange_by_total(const profile& p, const layout& how) const
{
    std::vector<symbol_row> totals = rows;
    for (size_t i = 0; i < rows.size(); ++i)
        totals[i].counts = entries[i].inclusive;
    std::vector<const symbol_row*> arranged = arrange_rows(p, totals, how);
    for (const symbol_row*& row : arranged)
        row = &rows[static_cast<size_t>(row - totals.data())];
    return arranged;
}

call_graph::call_graph(const profile& p)
{
    tsl::robin_map<u64, size_t, number_hash> numbers;

    const auto row_of = [&](u32 app, u32 function) {
        const auto [known, fresh] = numbers.try_emplace(u64{app} << 32 | function, rows.size());
        if (fresh) {
            rows.push_back({app, function, tallies(p.classes.size())});
            entries.push_back({.inclusive = tallies(p.classes.size())});
        }
        return known->second;
    };
    for (const symbol_row& row : p.rows) {
        const size_t number = row_of(row.app, row.function);
        rows[number].counts = row.counts;
    }
    const auto add_arc = [&](size_t caller, size_t callee, u32 klass, const tally& amount) {
        entries[caller]
            .callees.try_emplace(static_cast<u32>(callee), p.classes.size())
            .first->second[klass] += amount;
        entries[callee]
            .callers.try_emplace(static_cast<u32>(caller), p.classes.size())
            .first->second[klass] += amount;
    };
    for (const arc_row& a : p.arc_rows) {
        const size_t caller = row_of(a.app, p.sites[a.caller].frames[0].function);
        add_arc(caller, row_of(a.app, p.sites[a.callee].frames[0].function), a.klass, {a.count, a.count});
    }

    const function_stacks stacks(p);
    std::map<std::tuple<u32, u32, u32>, tally> distinct;
    for (const stack_row& row : p.stack_rows)
        distinct[{row.context, row.klass, stacks.nodes[row.node]}] += row.amount;
    std::vector<size_t> last_stack;
    size_t serial = 0;
    for (const auto& [key, amount] : distinct) {
        const auto [context, klass, leaf] = key;
        std::optional<size_t> callee;
        ++serial;
        for (u32 node = leaf; node != 0; node = stacks.tree[node].parent) {
            const u32 function = stacks.tree[node].label;
            const size_t row = row_of(p.app_for(context, p.functions[function].binary), function);
            last_stack.resize(rows.size());
            if (std::exchange(last_stack[row], serial) != serial)
                entries[row].inclusive[klass] += amount;
            if (callee)
                add_arc(row, *callee, klass, amount);
            callee = row;
        }
    }
}

} // namespace op

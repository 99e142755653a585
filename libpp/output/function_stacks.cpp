#include "libpp/output/function_stacks.h"

namespace op {

function_stacks::function_stacks(const profile& sampled, std::span<const u32> labels)
    : nodes(sampled.stacks.size())
{
    // Site N's labels, outermost first, lie from packed[starts[N]] up to packed[starts[N + 1]]. The walk
    // below visits sites at random, and one array stays in the CPU's cache where the sites would not.
    std::vector<u32> packed;
    std::vector<u32> starts{0};
    for (const site& place : sampled.sites) {
        for (auto level = place.frames.rbegin(); level != place.frames.rend(); ++level)
            packed.push_back(labels.empty() ? level->function : labels[level->function]);
        starts.push_back(static_cast<u32>(packed.size()));
    }
    // Nodes are added in the order of the rows, which outputs keep.
    std::vector<u32> new_nodes; // innermost first
    for (const stack_row& row : sampled.stack_rows) {
        u32 known = row.node;
        for (; known != 0 && nodes[known] == 0; known = sampled.stacks[known].parent)
            new_nodes.push_back(known);
        for (u32 reached = nodes[known]; !new_nodes.empty(); new_nodes.pop_back()) {
            const u32 site_number = sampled.stacks[new_nodes.back()].label;
            for (u32 at = starts[site_number]; at != starts[site_number + 1]; ++at)
                reached = tree.child(reached, packed[at]);
            nodes[new_nodes.back()] = reached;
        }
    }
}

} // namespace op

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
    for (u32 node = 1; node < sampled.stacks.size(); ++node) {
        const u32 site_number = sampled.stacks[node].label;
        u32 reached = nodes[sampled.stacks[node].parent];
        for (u32 at = starts[site_number]; at != starts[site_number + 1]; ++at)
            reached = tree.child(reached, packed[at]);
        nodes[node] = reached;
    }
}

} // namespace op

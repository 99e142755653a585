#include "libutil++/base/prefix_tree.h"

#include <map>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace op {
namespace {

RC_GTEST_PROP(prefix_tree, agrees_with_a_map, (const std::vector<std::vector<u8>>& paths))
{
    constexpr u32 labels = 3; // so few that paths often share their starts
    prefix_tree tree;
    std::map<std::pair<u32, u32>, u32> children;
    for (const std::vector<u8>& path : paths) {
        u32 node = 0;
        for (const u8 step : path) {
            const u32 label = step % labels;
            const auto [child, is_new] = children.try_emplace({node, label}, tree.size());
            RC_ASSERT(tree.find(node, label) == (is_new ? 0 : child->second));
            node = tree.child(node, label);
            RC_ASSERT(node == child->second);
        }
    }

    const prefix_tree copy = tree;
    tree = {};
    RC_ASSERT(tree.size() == 1U);
    RC_ASSERT(copy.size() == children.size() + 1);
    for (const auto& [parent_and_label, node] : children)
        RC_ASSERT(std::pair(copy[node].parent, copy[node].label) == parent_and_label);
}

} // namespace
} // namespace op

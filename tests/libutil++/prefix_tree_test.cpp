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

std::vector<u32> labels_up_from(const prefix_tree& tree, u32 node)
{
    std::vector<u32> labels;
    for (; node != 0; node = tree[node].parent)
        labels.push_back(tree[node].label);
    return labels;
}

RC_GTEST_PROP(prefix_tree, pruning_leaves_just_the_kept_paths,
              (const std::vector<std::pair<std::vector<u8>, bool>>& paths_and_whether_kept))
{
    const std::vector<u32> new_labels{70, 50, 60};
    prefix_tree tree, of_kept_paths;
    std::map<u32, std::vector<u32>> expected; // by the old number of a kept path's last node
    for (const auto& [path, is_kept] : paths_and_whether_kept) {
        u32 node = 0, twin = 0;
        for (const u8 step : path) {
            const auto label = static_cast<u32>(step % new_labels.size());
            node = tree.child(node, label);
            twin = is_kept ? of_kept_paths.child(twin, new_labels[label]) : 0;
        }
        if (is_kept)
            expected[node] = labels_up_from(of_kept_paths, twin);
    }
    ranked_set kept(tree.size());
    kept.insert(0);
    for (const auto& [last, labels] : expected)
        for (u32 node = last; node != 0; node = tree[node].parent)
            kept.insert(node);
    kept.finish();

    tree.prune(kept, new_labels);
    RC_ASSERT(tree.size() == of_kept_paths.size());
    for (const auto& [last, labels] : expected)
        RC_ASSERT(labels_up_from(tree, kept.rank_of(last)) == labels);
}

} // namespace
} // namespace op

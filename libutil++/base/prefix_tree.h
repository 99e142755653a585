#pragma once

#include "libutil++/base/hash.h"
#include "libutil++/base/hash_index.h"

namespace op {

/// Numbers paths that share prefixes. Node 0 is the root, and a parent's number is below its children's.
/// Most nodes of call stacks have one child, made right after them, so only further children are hashed.
class prefix_tree {
public:
    struct node {
        u32 parent;
        u32 label;
        u32 first_child = 0;
        u32 first_label = 0; ///< that child's, which spares a look at it
    };

    u32 child(u32 parent, u32 label)
    {
        node& above = nodes_[parent];
        const u32 fresh = size();
        if (above.first_child == 0) {
            above.first_child = fresh;
            above.first_label = label;
        }
        const u32 number = above.first_label == label
                               ? above.first_child
                               : index_.find_or_add(hash_of(parent, label), fresh,
                                                    [&](u32 other) { return is(other, parent, label); });
        if (number == fresh)
            nodes_.push_back({parent, label});
        return number;
    }
    /// A new node, for a caller that knows its paths to be distinct. child() and find() will not see it.
    u32 append(u32 parent, u32 label)
    {
        nodes_.push_back({parent, label});
        return size() - 1;
    }
    /// 0 if there is no such child.
    u32 find(u32 parent, u32 label) const
    {
        const node& above = nodes_[parent];
        if (above.first_child == 0 || above.first_label == label)
            return above.first_child;
        const u32 number =
            index_.find(hash_of(parent, label), [&](u32 other) { return is(other, parent, label); });
        return number == hash_index::vacant ? 0 : number;
    }
    /// Starts to load what child() and find() will read.
    void prefetch(u32 parent, u32 label) const
    {
        op::prefetch(&nodes_[parent]);
        index_.prefetch(hash_of(parent, label));
    }
    void reserve(size_t nodes) { nodes_.reserve(nodes); }
    const node& operator[](size_t number) const { return nodes_[number]; }
    u32 size() const { return static_cast<u32>(nodes_.size()); }

private:
    bool is(u32 number, u32 parent, u32 label) const
    {
        return nodes_[number].parent == parent && nodes_[number].label == label;
    }
    static u32 hash_of(u32 parent, u32 label) { return static_cast<u32>(hash_pair(parent, label)); }

    std::vector<node> nodes_{{0, 0}};
    hash_index index_;
};

} // namespace op

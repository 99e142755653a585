#pragma once

#include "libutil++/base/hash.h"
#include "libutil++/base/hash_index.h"

namespace op {

/// A trie that gives a number to each distinct sequence of labels, such as a call stack. Node 0 is the root,
/// and a parent's number is below its children's.
///
/// Most nodes of call stacks have one child, so each node has room for its first child. Only further
/// children go into the hash table.
class prefix_tree {
public:
    struct node {
        u32 parent;
        u32 label;
    };

    /// The child of `parent` that has this label. It is added if it is missing.
    u32 child(u32 parent, u32 label)
    {
        if (parent >= first_children_.size())
            first_children_.resize(parent + 1);
        first_child& first = first_children_[parent];
        if (first.number == no_child) {
            first = {size(), label};
            return append(parent, label);
        }
        if (first.label == label)
            return first.number;
        const auto is_wanted = [&](u32 number) { return node_matches(number, parent, label); };
        const u32 new_number = size();
        const u32 number = further_children_.find_or_add(hash_of(parent, label), new_number, is_wanted);
        if (number == new_number)
            append(parent, label);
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
        if (parent >= first_children_.size() || first_children_[parent].number == no_child)
            return no_child;
        if (first_children_[parent].label == label)
            return first_children_[parent].number;
        const auto is_wanted = [&](u32 number) { return node_matches(number, parent, label); };
        const u32 number = further_children_.find(hash_of(parent, label), is_wanted);
        return number == hash_index::vacant ? no_child : number;
    }
    /// Starts to load what child() and find() will read.
    void prefetch(u32 parent, u32 label) const
    {
        if (parent < first_children_.size())
            op::prefetch(&first_children_[parent]);
        further_children_.prefetch(hash_of(parent, label));
    }
    /// Frees half of the memory. child() and find() must not be called afterwards.
    void stop_growing()
    {
        first_children_ = std::vector<first_child>();
        further_children_ = {};
    }
    /// The room costs memory only once it is used.
    void reserve(size_t nodes)
    {
        nodes_.reserve(nodes);
        first_children_.reserve(nodes);
    }
    const node& operator[](size_t number) const { return nodes_[number]; }
    u32 size() const { return static_cast<u32>(nodes_.size()); }

private:
    static constexpr u32 no_child = 0; ///< the root's number, since it is nobody's child

    struct first_child {
        u32 number = no_child;
        u32 label = 0; ///< a copy, which saves a cache miss
    };

    bool node_matches(u32 number, u32 parent, u32 label) const
    {
        return nodes_[number].parent == parent && nodes_[number].label == label;
    }
    static u32 hash_of(u32 parent, u32 label) { return static_cast<u32>(hash_pair(parent, label)); }

    std::vector<node> nodes_{{0, 0}};
    std::vector<first_child> first_children_; ///< by parent, as far as child() has needed them
    hash_index further_children_;
};

} // namespace op

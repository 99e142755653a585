#pragma once

#include "libutil++/base/growing_array.h"
#include "libutil++/base/hash.h"
#include "libutil++/base/hash_index.h"
#include "libutil++/base/ranked_set.h"

#include <span>

namespace op {

/// A trie that gives a number to each distinct sequence of labels, such as a call stack. Node 0 is the root,
/// and a parent's number is below its children's.
///
/// Most nodes of call stacks have one child, which is added right after them and so has the next number. Only
/// the other children go into the hash table.
class prefix_tree {
public:
    struct node {
        u32 parent;
        u32 label;
    };

    prefix_tree() { nodes_.push_back({0, 0}); }

    /// The child of `parent` that has this label. It is added if it is missing.
    u32 child(u32 parent, u32 label)
    {
        const u32 next = parent + 1;
        if (next == size())
            return append(parent, label);
        if (node_matches(next, parent, label))
            return next;
        const auto is_wanted = [&](u32 number) { return node_matches(number, parent, label); };
        const u32 new_number = size();
        const u32 number = further_children_.find_or_add(hash_of(parent, label), new_number, is_wanted);
        if (number == new_number)
            append(parent, label);
        return number;
    }
    /// A new node, for a caller that knows its paths to be distinct. child() and find() may not see it.
    u32 append(u32 parent, u32 label)
    {
        nodes_.push_back({parent, label});
        return size() - 1;
    }
    /// 0 if there is no such child.
    u32 find(u32 parent, u32 label) const
    {
        const u32 next = parent + 1;
        if (next == size())
            return no_child;
        if (node_matches(next, parent, label))
            return next;
        const auto is_wanted = [&](u32 number) { return node_matches(number, parent, label); };
        const u32 number = further_children_.find(hash_of(parent, label), is_wanted);
        return number == hash_index::vacant ? no_child : number;
    }
    /// Starts to load what child() and find() will read.
    void prefetch(u32 parent, u32 label) const
    {
        op::prefetch(nodes_.begin() + parent + 1);
        further_children_.prefetch(hash_of(parent, label));
    }
    /// Frees the hash table. child() and find() must not be called afterwards.
    void stop_growing() { further_children_ = {}; }
    /// Drops the nodes that are not `kept`, and gives each other one its rank there as its number, and
    /// `new_labels[label]` as its label. `kept` must hold the root, and the parent of each of its nodes. It
    /// works in place, and includes stop_growing().
    void prune(const ranked_set& kept, std::span<const u32> new_labels)
    {
        stop_growing();
        u32 last_kept = 0, kept_so_far = 1;
        for (u32 number = 1; number < size(); ++number) {
            if (!kept.contains(number))
                continue;
            const node old = nodes_[number];
            const u32 parent = old.parent == last_kept ? kept_so_far - 1 : kept.rank_of(old.parent);
            nodes_[kept_so_far++] = {parent, new_labels[old.label]};
            last_kept = number;
        }
        nodes_.truncate(kept_so_far);
    }
    /// The room costs memory only once it is used.
    void reserve(size_t nodes) { nodes_.reserve(nodes); }
    const node& operator[](size_t number) const { return nodes_[number]; }
    u32 size() const { return static_cast<u32>(nodes_.size()); }

private:
    static constexpr u32 no_child = 0; ///< the root's number, since it is nobody's child

    bool node_matches(u32 number, u32 parent, u32 label) const
    {
        return nodes_[number].parent == parent && nodes_[number].label == label;
    }
    static u32 hash_of(u32 parent, u32 label) { return static_cast<u32>(hash_pair(parent, label)); }

    growing_array<node> nodes_;
    hash_index further_children_;
};

} // namespace op

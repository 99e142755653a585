#pragma once

#include "libutil++/hash.h"

#include <algorithm>
#include <vector>

namespace op {

/// Numbers paths that share prefixes. Node 0 is the root, and a parent's number is below its children's.
/// The index holds node numbers only: at about 16 bytes a node it is a third of a general hash map.
class prefix_tree {
public:
    struct node {
        u32 parent;
        u32 label;
    };

    u32 child(u32 parent, u32 label)
    {
        if (nodes_.size() * 3 >= index_.size() * 2)
            grow();
        u32& slot = slot_of({parent, label});
        if (slot == 0) {
            slot = size();
            nodes_.push_back({parent, label});
        }
        return slot;
    }
    const node& operator[](size_t number) const { return nodes_[number]; }
    u32 size() const { return static_cast<u32>(nodes_.size()); }

private:
    u32& slot_of(node wanted)
    {
        for (size_t at = hash_pair(wanted.parent, wanted.label);; ++at) {
            u32& slot = index_[at & (index_.size() - 1)];
            if (slot == 0 || (nodes_[slot].parent == wanted.parent && nodes_[slot].label == wanted.label))
                return slot;
        }
    }
    void grow()
    {
        index_.assign(std::max<size_t>(64, index_.size() * 2), 0);
        for (u32 number = 1; number < size(); ++number)
            slot_of(nodes_[number]) = number;
    }

    std::vector<node> nodes_{{0, 0}};
    std::vector<u32> index_;
};

} // namespace op

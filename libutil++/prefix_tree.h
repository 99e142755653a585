#pragma once

#include "libutil++/hash.h"

#include <algorithm>
#include <vector>

namespace op {

/// Numbers paths that share prefixes. Node 0 is the root, and a parent's number is below its children's.
/// Most nodes of call stacks have one child, made right after them, so only further children are hashed.
class prefix_tree {
public:
    struct node {
        u32 parent;
        u32 label;
        u32 first_child = 0;
    };

    u32 child(u32 parent, u32 label)
    {
        u32* slot = &nodes_[parent].first_child;
        if (*slot != 0 && nodes_[*slot].label != label) {
            if (indexed_ * 3 >= index_.size() * 2)
                grow();
            slot = &slot_of(parent, label);
            indexed_ += *slot == 0 ? 1 : 0;
        }
        if (*slot != 0)
            return *slot;
        *slot = size();
        nodes_.push_back({parent, label});
        return size() - 1;
    }
    const node& operator[](size_t number) const { return nodes_[number]; }
    u32 size() const { return static_cast<u32>(nodes_.size()); }

private:
    struct entry {
        u32 number = 0;
        u32 hash = 0; ///< spares a look at the node, which is rarely in the cache
    };

    u32& slot_of(u32 parent, u32 label)
    {
        const auto hash = static_cast<u32>(hash_pair(parent, label));
        for (size_t at = hash;; ++at) {
            entry& e = index_[at & (index_.size() - 1)];
            if (e.number == 0)
                e.hash = hash;
            if (e.number == 0 ||
                (e.hash == hash && nodes_[e.number].parent == parent && nodes_[e.number].label == label))
                return e.number;
        }
    }
    void grow()
    {
        std::vector<entry> larger(std::max<size_t>(64, index_.size() * 2));
        for (const entry& e : index_) {
            size_t at = e.hash;
            while (e.number != 0 && larger[at & (larger.size() - 1)].number != 0)
                ++at;
            if (e.number != 0)
                larger[at & (larger.size() - 1)] = e;
        }
        index_ = std::move(larger);
    }

    std::vector<node> nodes_{{0, 0}};
    std::vector<entry> index_;
    size_t indexed_ = 0;
};

} // namespace op

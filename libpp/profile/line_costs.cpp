#include "libpp/profile/line_costs.h"

#include "libutil++/base/interner.h"

namespace op {
namespace {

/// Walks the tree of stacks depth first. A key gets all samples below the outermost node that has it.
class inclusive_cost_walker {
public:
    inclusive_cost_walker(const profile& sampled, const frame_keyer& key_of)
        : tree_(sampled.stacks), classes_(sampled.classes.size()), below_(tree_.size() * classes_),
          first_child_(tree_.size()), next_sibling_(tree_.size())
    {
        for (const site& place : sampled.sites) {
            std::vector<u32>& numbers = keys_of_site_.emplace_back();
            for (const site_frame& level : place.frames)
                if (const std::optional<u64> key = key_of(level))
                    numbers.push_back(keys_.add(*key));
        }
        for (const stack_row& row : sampled.stack_rows)
            below_[row.node * classes_ + row.klass] += row.amount;
        for (u32 node = tree_.size() - 1; node != 0; --node) { // a parent comes before its children
            const u32 parent = tree_[node].parent;
            next_sibling_[node] = std::exchange(first_child_[parent], node);
            for (size_t klass = 0; klass < classes_; ++klass)
                below_[parent * classes_ + klass] += below_[node * classes_ + klass];
        }
        times_on_path_.resize(keys_.size());
    }

    std::map<u64, tallies> walk()
    {
        for (u32 node = first_child_[0]; node != 0;) {
            enter(node);
            node = first_child_[node] != 0 ? first_child_[node] : leave_for_next(node);
        }
        return std::move(costs_);
    }

private:
    void enter(u32 node)
    {
        for (const u32 key : keys_of_site_[tree_[node].label])
            if (times_on_path_[key]++ == 0)
                add_samples_below(node, key);
    }

    void add_samples_below(u32 node, u32 key)
    {
        for (size_t klass = 0; klass < classes_; ++klass)
            if (const tally& amount = below_[node * classes_ + klass]; amount != tally())
                costs_.try_emplace(keys_[key], classes_).first->second[klass] += amount;
    }

    /// Leaves the node, and each ancestor whose last child it is. Returns the next node to enter, or 0.
    u32 leave_for_next(u32 node)
    {
        for (; node != 0; node = tree_[node].parent) {
            for (const u32 key : keys_of_site_[tree_[node].label])
                --times_on_path_[key];
            if (next_sibling_[node] != 0)
                return next_sibling_[node];
        }
        return 0;
    }

    const prefix_tree& tree_;
    const size_t classes_;
    tallies below_; ///< for each node and class, the samples at that node or below it
    std::vector<u32> first_child_, next_sibling_; ///< 0 for none
    interner<u64> keys_;
    std::vector<std::vector<u32>> keys_of_site_; ///< numbers in `keys_`
    std::vector<u32> times_on_path_;             ///< for each of `keys_`
    std::map<u64, tallies> costs_;
};

} // namespace

std::map<u64, tallies> inclusive_costs(const profile& sampled, const frame_keyer& key_of)
{
    return inclusive_cost_walker(sampled, key_of).walk();
}

} // namespace op

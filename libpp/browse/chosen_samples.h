#pragma once

#include "libpp/browse/snapshot.h"

namespace op::browse {

/// The value that a sample must have for each of some keys. An empty one asks for samples without that label.
using label_filter = std::map<std::string, std::string>;

/// Which of a snapshot's samples are counted, and how.
struct sample_choice {
    std::string event; ///< empty for the first
    label_filter labels;
    /// All inlined functions count as functions, as with --inline. Otherwise those of libraries are hidden,
    /// and the others are parts of the functions that hold them.
    bool splits_inlined = false;

    bool operator==(const sample_choice&) const = default;
};

struct cost {
    tally self;
    tally total; ///< with all that is called from there; recursion counts once
};

/// For each of a profile's sites, the numbers of the things that it lies in, such as functions or lines,
/// innermost first. Any may be no_index.
using site_owners = std::vector<std::vector<u32>>;
/// Which of a site's owners count its samples as their own.
enum class self_owner : u8 { first, each };

/// The samples of one event that pass a filter, and the sums that pages show of them.
class chosen_samples {
public:
    /// The snapshot must outlive this.
    chosen_samples(const snapshot& all, sample_choice choice);

    const sample_choice& choice() const { return choice_; }
    /// Null if the snapshot lacks the chosen event.
    const listed_event* event() const { return event_; }
    const std::vector<const stack_row*>& rows() const { return rows_; }
    /// The calls of OProfile's sessions. They have no labels, so a filter leaves none.
    const std::vector<const arc_row*>& arcs() const { return arcs_; }
    const tally& total() const { return total_; }
    double percent(const tally& part) const { return percent_of(part, total_); }

    /// By the numbers of `snapshot::symbols`. Unless inlined functions are split off, `self` includes them.
    const std::vector<cost>& symbol_costs() const { return symbol_costs_; }
    /// The samples in a symbol's code, and in no inlined function that is shown.
    tally innermost_samples(u32 symbol) const;
    /// Innermost first.
    const std::vector<u32>& symbols_at(u32 site) const { return site_symbols_[site]; }
    /// The cost of each of `count` things.
    std::vector<cost> add_up(const site_owners& owners, size_t count,
                             self_owner credited = self_owner::first) const;
    /// The value of the samples that pass through each of a symbol's sites. Unless `callee` is no_index, only
    /// calls of that symbol count.
    std::map<u32, u64> sites_of(u32 symbol, u32 callee = no_index) const;

    /// Calls visit(site, symbol) for each frame of a stack, from the innermost outwards.
    template <typename Visit>
    void walk(const stack_row& row, Visit visit) const
    {
        const prefix_tree& stacks = all_.sampled.stacks;
        for (u32 node = row.node; node != 0; node = stacks[node].parent)
            for (const u32 symbol : site_symbols_[stacks[node].label])
                visit(stacks[node].label, symbol);
    }

private:
    bool counts_context(u32 context) const;

    const snapshot& all_;
    sample_choice choice_;
    const listed_event* event_ = nullptr;
    std::vector<const stack_row*> rows_;
    std::vector<const arc_row*> arcs_;
    tally total_;
    site_owners site_symbols_;
    std::vector<cost> symbol_costs_;
};

} // namespace op::browse

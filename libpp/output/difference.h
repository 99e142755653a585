#pragma once

#include "libpp/output/layout.h"

namespace op {

/// What something costs per run on each side, in its event's unit.
struct cost_change {
    double before = 0;
    double after = 0;
    double judged_difference = 0; ///< after - before, but without a run that is an outlier
    double noise = 0;             ///< the largest difference that chance explains

    double difference() const { return after - before; }
    bool rose() const { return judged_difference > noise; }
    bool fell() const { return -judged_difference > noise; }
    bool is_significant() const { return rose() || fell(); }
};

/// What stands in the place of a function's name for the total cost.
inline constexpr const char* total_name = "[total]";
/// "slower" or "faster" for time, "more" or "less" for other events, or else "noise".
std::string verdict_on(const cost_change& change, const event& counted);

/// One function, or one group of --by, in two profiles.
struct difference_row {
    const profile* owner = nullptr;     ///< the new profile, or the baseline if only that has the row
    u32 group = 0;                      ///< in `owner`
    const symbol_row* symbol = nullptr; ///< of `owner`; null for a whole group
    size_t heading = 0;                 ///< its group, in `comparison::groups`
    tallies old_counts;
    tallies new_counts;
    bool significant = false;       ///< its share in some class changed by more than sampling noise
    double points = 0;              ///< the largest significant rise of its share, in percentage points
    std::vector<cost_change> costs; ///< for each of the profile's events, if costs were compared
    std::string name;               ///< of the symbol; empty if its function's own name will do

    const std::string& symbol_name() const
    {
        return name.empty() ? owner->functions[symbol->function].name : name;
    }
};

/// A differential profile. It points into both profiles, which were built with `is_compared`.
struct comparison {
    const profile& baseline;
    /// All groups of either profile. Here and in `rows`, the new profile's come first, in its order.
    std::vector<difference_row> groups;
    /// What is compared: the symbols, group by group, or for a layout without symbols the groups.
    std::vector<difference_row> rows;
    /// What the rows' `symbol` points to, for each profile.
    std::vector<std::unique_ptr<std::vector<symbol_row>>> summed_rows;

    /// Costs were compared, and not shares. `significant` is then about costs, and the largest change is
    /// first.
    bool by_cost = false;
    size_t old_runs = 1;
    size_t new_runs = 1;
    /// The factors that turn each side's values into its cost per run.
    double old_scale = 1;
    double new_scale = 1;
    std::vector<cost_change> total_costs; ///< for each of the profile's events, if costs were compared
    strings cost_notes;                   ///< what a cost is of, and how its noise is known; for a header
    strings cost_doubts;                  ///< what bends either side's cost, such as lost samples
};

/// Pairs functions by their name and their image's name, so that a rebuilt binary matches, and groups by
/// their values. Throws if the two profiles' classes do not match.
comparison compare_profiles(const profile& before, const profile& after, const layout& how,
                            demangling mode = demangling::normal);

/// Throws, with the cure, if the two profiles' classes do not match.
void check_comparable(const profile& before, const profile& after);
/// Leaves out the rows that are below the threshold, in percent, in both profiles.
void apply_threshold(comparison& compared, const profile& after, double threshold);
/// For the Bonferroni correction. Rows that are too small ever to be significant do not count.
size_t count_testable_rows(const std::vector<difference_row>& rows, const profile& after);
/// The value of a sample as noisy as those of `part`, which is in one class.
double noisy_sample_value(const tally& part, const profile& side, size_t klass);

} // namespace op

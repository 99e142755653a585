#pragma once

#include "libpp/output/cost_comparison.h"
#include "tests/libpp/labelled_samples.h"

#include <deque>

namespace op {

/// Each function's number of samples in one run.
using run_samples = std::map<std::string, u64>;

/// A comparison of costs between runs that are laid by hand.
class laid_costs {
public:
    laid_costs(const std::vector<run_samples>& before, const std::vector<run_samples>& after,
               const event& old_event = clock_at(1000), const event& new_event = clock_at(1000))
        : sides{side_of(before, old_event), side_of(after, new_event)},
          compared(compare_costs(sides, {.symbols = true}, demangling::normal))
    {
    }

    strings names() const
    {
        strings found;
        for (const difference_row& row : compared.rows)
            found.push_back(row.symbol_name());
        return found;
    }

private:
    const profile& profile_of(const std::vector<run_samples>& runs, const event& counted)
    {
        labelled_samples& samples = samples_.emplace_back();
        samples.record(counted);
        for (const run_samples& run : runs)
            for (const auto& [name, count] : run)
                samples.add(name, count);
        return profiles_.emplace_back(samples.build());
    }

    cost_side side_of(const std::vector<run_samples>& runs, const event& counted)
    {
        cost_side side{profile_of(runs, counted)};
        for (const run_samples& run : runs)
            side.runs.push_back({runs.size() == 1 ? &side.sum : &profile_of({run}, counted), "laid"});
        return side;
    }

    std::deque<labelled_samples> samples_;
    std::deque<profile> profiles_;

public:
    cost_sides sides;
    comparison compared;
};

} // namespace op

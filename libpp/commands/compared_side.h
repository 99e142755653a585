#pragma once

#include "libpp/commands/report_source.h"
#include "libpp/output/cost_sides.h"

#include <deque>

namespace op {

/// The profiles of the baseline, or of the new side.
class compared_side {
public:
    /// Finds the sessions, and throws if there is none. `request` must outlive this.
    compared_side(const report_request& request, const specification& spec) : source(request, spec) {}

    /// Reads all sessions as one profile. Throws, with the likely cause, if no sample is selected.
    void read_sum();
    /// Reads it again, after the request's options have changed. Nothing that was read before stays valid.
    void read_sum_again();
    /// Also reads each part by itself. Those outside the range of time, or of another device than the label:
    /// terms select, are no runs.
    cost_side read_runs();
    /// Throws if a run was recorded without one of the side's events, so that it would seem to cost nothing.
    void check_runs_are_alike() const;

    report_source source;
    profile sum;

private:
    struct run {
        std::string session;
        profile sampled;
    };

    std::deque<run> runs_; ///< empty if there is one session
};

} // namespace op

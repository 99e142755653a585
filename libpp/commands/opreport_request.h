#pragma once

#include "libpp/commands/report_options.h"
#include "libpp/output/formats.h"

namespace op {

enum class compared_figure : u8 { share, cost };

/// opreport's command line.
struct opreport_request {
    report_request report;
    layout how;
    const output_format* chosen_format = nullptr; ///< null without --format
    std::string output_file;                      ///< empty for stdout
    source_search search;                         ///< for the HTML report
    const warning_log* warnings = nullptr;        ///< likewise
    bool explain = false;
    bool browse = false;

    // For a differential profile.
    bool only_significant = false;
    std::optional<compared_figure> compare;
    std::optional<double> fail_above; ///< in percentage points, or in percent of the baseline's total cost
    std::optional<int> fail_with;

    // For a series of reports.
    i64 period = 0; ///< --interval, in nanoseconds
    bool follow = false;
    bool top = false;

    const output_format& format() const { return chosen_format ? *chosen_format : output_formats().front(); }
    bool compares_cost() const { return compare == compared_figure::cost; }
    bool is_series() const { return period != 0 || follow || top; }
    report_origin origin() const;
};

/// Sets what the flags and the format imply: the rest of the layout, and how far the profile is resolved.
void derive_needs(opreport_request& request);

/// Throws a usage error if flags cannot be combined. Call derive_needs() first.
void check_flags(const opreport_request& request, const parsed_specification& spec);

/// As output::write_then_warn(), but a format that shows the warnings gets them first.
void write_with_warnings(const opreport_request& request, output& out, const std::function<void()>& write,
                         const std::function<void()>& give_warnings);

} // namespace op

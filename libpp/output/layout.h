#pragma once

#include "libpp/profile/profile.h"
#include "libutil++/os/output.h"

/// What the writers share: how a report is arranged, and OProfile's ways of writing numbers and headers.
namespace op {

struct layout {
    bool details = false, debug_info = false, show_address = false, accumulated = false;
    bool long_names = false, header = true, global_percent = false, reverse = false, inclusive = false,
         inlines = false;
    strings sort;
    double threshold = 0;
    size_t most_rows = SIZE_MAX;
};

/// Seven columns wide.
std::string format_percent(double percent, bool with_sign = false);

/// Of the recordings whose samples are selected, the first on each model of CPU.
std::vector<const recording_info*> distinct_cpus(const profile& p);
/// A line for each CPU, event and class, the time covered, and notes.
strings header_lines(const profile& p);
/// "cpu:0", "tid:7" or "EVENT:count". Throws if the classes differ in more than one way.
strings class_labels(const profile& p);

bool passes_threshold(const tallies& counts, const tallies& totals, double threshold);
/// The first class decides, then the sum.
bool has_more_samples(const tallies& a, const tallies& b);
/// Throws on an unknown key.
void check_sort_keys(const strings& keys);
/// Sorted, and without those below the threshold.
std::vector<const symbol_row*> arrange_rows(const profile& p, const std::vector<symbol_row>& rows,
                                            const layout& how);

std::string shown_name(const std::string& path, const layout& how);
/// "file.c:12", or "(no location information)".
std::string shown_location(const source_line& where, const layout& how);
/// Where an inlined function lies: "inner in outer"; empty for a real function.
std::string inlined_in(const profile& p, u32 function_number);

} // namespace op

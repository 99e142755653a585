#pragma once

#include "libpp/profile/profile.h"

/// How a report is arranged, and how all writers spell percentages, paths and source lines.
namespace op {

enum class sort_key : u8 { sample, image, app_name, symbol, debug, vma };

/// The flags that choose a report's rows and columns.
struct layout {
    bool symbols = false;    ///< a row for each symbol, and not only for each image or group
    bool details = false;    ///< also a row for each address
    bool call_graph = false; ///< each symbol with its callers and callees
    bool inclusive = false;  ///< each symbol's total, with all that it calls
    bool inlines = false;    ///< inlined functions are symbols of their own

    bool debug_info = false;   ///< a column for the source file and line
    bool show_address = false; ///< a column for the address
    bool accumulated = false;  ///< columns for running totals
    bool long_names = false;   ///< whole paths, and not base names
    bool header = true;
    bool global_percent = false; ///< nested rows are shares of the grand total, and not of their parent row

    std::vector<sort_key> sort; ///< the most important first
    bool reverse = false;
    size_t width = 0;     ///< of the terminal that a text table is to fit; 0 for a pipe or a file
    double threshold = 0; ///< in percent; smaller rows are left out
};

/// Seven characters wide, with as many decimals as fit. With `with_sign`, a positive number gets a "+".
std::string format_percent(double percent, bool with_sign = false);
/// Hexadecimal, with at least eight digits.
std::string format_address(u64 address);

/// The whole path or its base name, as the layout asks.
std::string shown_name(const std::string& path, const layout& how);
/// "file.c:12", or "(no location information)".
std::string shown_location(const source_line& where, const layout& how);
/// Where an inlined function lies: "inner in outer". Empty for a real function.
std::string inlined_in(const profile& sampled, u32 function_number);

} // namespace op

#pragma once

#include "libpp/output/report.h"

namespace op {

/// One row of a report in one class, before it is turned into cells.
struct table_record {
    const profile* owner = nullptr; ///< what the next five belong to: the report's profile, or its baseline
    u32 group = 0;
    u32 app = no_index;      ///< unless the report lists only groups
    u32 binary = no_index;   ///< likewise
    u32 function = no_index; ///< in a list of symbols
    u32 site = no_index;     ///< with --details

    size_t klass = 0;
    tally amount;
    tally running;   ///< the sum of `amount` in this class, up to and including this record
    tally inclusive; ///< with --inclusive
    tally baseline;  ///< in a differential profile
    bool significant = false;
    std::string_view symbol_name; ///< if it is not its function's
    cost_change cost;             ///< if costs were compared
    bool is_total = false;        ///< it is then in no group, image or function
};

/// In the order in which they are shown.
std::vector<table_record> records_of(const report& wanted);

} // namespace op

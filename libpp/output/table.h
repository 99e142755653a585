#pragma once

#include "libpp/output/report.h"

#include <variant>

namespace op {

/// A report as a plain table, with a record for each row and class. CSV and JSON write it.
struct record_table {
    using cell = std::variant<std::string, u64, double>;

    strings columns;
    std::vector<std::vector<cell>> records; ///< each with a cell for each column; text is safe to print
};

/// The columns follow from the layout and the classes, so a table without records has them too.
/// `with_times` starts each record with the time that the report covers.
record_table tabulate(const report& wanted, bool with_times = false);

} // namespace op

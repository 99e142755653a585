#pragma once

#include "libpp/output/difference.h"

#include <variant>

namespace op {

/// A report as records, one for each row and class: what CSV and JSON write.
struct record_table {
    using cell = std::variant<std::string, u64, double>;
    strings columns;
    std::vector<std::vector<cell>> records;
};

record_table tabulate_images(const profile& p, const layout& how);
record_table tabulate_symbols(const profile& p, const layout& how);
record_table tabulate_difference(const profile& before, const profile& after,
                                 const std::vector<difference_row>& rows, const layout& how);

/// Puts the covered time in front of each record, for reports by period.
void add_time_columns(record_table& table, const time_span& span);

void write_csv(const record_table& table, bool with_header, output& out);
/// On one line if `compact`.
void write_json(const profile& p, const record_table& table, bool compact, output& out);

} // namespace op

#include "libpp/output/table.h"

namespace op {
namespace {

/// Quotes as RFC 4180 does. `text` has no line breaks, since it is safe to print.
std::string csv_text(std::string text)
{
    const bool looks_like_formula = text.find_first_of("=+-@") == 0;
    if (looks_like_formula) // a spreadsheet would run it
        text.insert(0, "'");
    const bool needs_quotes = text.find_first_of(",\";") != std::string::npos;
    if (!needs_quotes)
        return text;
    std::string quoted = "\"";
    for (const char letter : text) {
        if (letter == '"')
            quoted += '"';
        quoted += letter;
    }
    return quoted + '"';
}

std::string csv_cell(const record_table::cell& cell)
{
    if (const auto* text = std::get_if<std::string>(&cell))
        return csv_text(*text);
    if (const auto* number = std::get_if<u64>(&cell))
        return std::to_string(*number);
    return strf("{:.4f}", std::get<double>(cell));
}

template <typename Cells>
void write_csv_line(const Cells& cells, output& out)
{
    strings texts;
    for (const auto& cell : cells)
        texts.push_back(csv_cell(cell));
    out.print("{}\n", join(texts, ","));
}

} // namespace

void write_csv(const report& wanted, output& out)
{
    // A series of reports is one table, so each record must tell which period it is from.
    const record_table table = tabulate(wanted, /*with_times=*/wanted.position != series_position::alone);
    if (wanted.how.header && wanted.position != series_position::later)
        write_csv_line(table.columns, out);
    for (const auto& record : table.records)
        write_csv_line(record, out);
}

} // namespace op

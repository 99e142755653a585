#include "libpp/output/table.h"

namespace op {
namespace {

std::string csv_text(std::string text)
{
    // A spreadsheet would run a cell that starts so.
    if (!text.empty() && std::string_view("=+-@").find(text[0]) != std::string_view::npos)
        text.insert(0, "'");
    if (text.find_first_of(",\";") == std::string::npos)
        return text;
    std::string quoted = "\"";
    for (const char c : text)
        quoted.append(c == '"' ? 2 : 1, c);
    return quoted + '"';
}

} // namespace

void write_csv(const record_table& table, bool with_header, output& out)
{
    if (with_header)
        out.print("{}\n", join(table.columns, ","));
    for (const auto& record : table.records) {
        strings cells;
        for (const record_table::cell& cell : record) {
            if (const auto* text = std::get_if<std::string>(&cell))
                cells.push_back(csv_text(*text));
            else
                cells.push_back(std::holds_alternative<u64>(cell) ? std::to_string(std::get<u64>(cell))
                                                                  : strf("{:.4f}", std::get<double>(cell)));
        }
        out.print("{}\n", join(cells, ","));
    }
}

} // namespace op

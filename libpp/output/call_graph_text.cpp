#include "libpp/output/call_graph.h"
#include "libpp/output/fitting.h"
#include "libpp/output/row_order.h"
#include "libpp/output/symbol_columns.h"
#include "libpp/output/text.h"

namespace op {
namespace {

/// A caller or a callee of a function.
struct call_line {
    const symbol_row* other;
    tallies counts;
    std::string_view suffix;
};

/// Writes one block for each function: its callers, the function itself, and its callees. The largest caller
/// and the largest callee stand next to it.
class call_graph_writer {
public:
    call_graph_writer(const profile& sampled, const layout& how, output& out)
        : sampled_(sampled), how_(how), out_(out), graph_(build_call_graph(sampled)),
          columns_(sampled, how, graph_.rows)
    {
    }

    void write()
    {
        columns_.write_header(out_);
        write_rule();
        for (const row_section& section :
             split_by_group(sampled_, arrange_rows(sampled_, graph_.rows, how_), how_)) {
            if (sampled_.is_grouped()) {
                const tallies& counts = sampled_.groups[section.group].counts;
                out_.print("{}\n", columns_.group_line(sampled_, section.group, {counts, sampled_.totals}));
                write_rule();
            }
            for (const symbol_row* row : section.rows)
                write_block(*row);
        }
    }

private:
    void write_rule()
    {
        constexpr size_t rule_width = 79;
        out_.print("{}\n", std::string(std::min(rule_width, room_after("", how_)), '-'));
    }

    void write_block(const symbol_row& row)
    {
        const call_graph::entry& entry = graph_.entry_of(row);
        std::vector<call_line> callers = lines_of(entry.callers);
        sort_by_samples(sampled_, callers, /*reverse=*/true);
        std::vector<call_line> callees = lines_of(entry.callees);
        callees.insert(callees.begin(), {&row, entry.self, " [self]"});
        sort_by_samples(sampled_, callees, /*reverse=*/false);

        write_calls(callers);
        const symbol_columns::figures own{row.counts, sampled_.totals, nullptr, &entry.inclusive};
        out_.print("{}\n", columns_.symbol_line(sampled_, row, own));
        write_calls(callees);
        write_rule();
    }

    std::vector<call_line> lines_of(const call_graph::calls& calls) const
    {
        std::vector<call_line> lines;
        for (const auto& [other, counts] : calls)
            lines.push_back({&graph_.rows[other], counts});
        return lines;
    }

    void write_calls(const std::vector<call_line>& lines)
    {
        tallies sum;
        for (const call_line& line : lines)
            add_to(sum, line.counts);
        const tallies& whole = how_.global_percent ? sampled_.totals : sum;
        constexpr std::string_view indent = "  ";
        for (const call_line& line : lines) {
            const size_t reserved = indent.size() + line.suffix.size();
            out_.print("{}{}{}\n", indent,
                       columns_.symbol_line(sampled_, *line.other, {line.counts, whole}, reserved),
                       line.suffix);
        }
    }

    const profile& sampled_;
    const layout& how_;
    output& out_;
    const call_graph graph_;
    const symbol_columns columns_;
};

} // namespace

void write_call_graph_text(const profile& sampled, const layout& how, output& out)
{
    call_graph_writer(sampled, how, out).write();
}

} // namespace op

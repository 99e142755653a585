// A function between its callers and its callees.
#include "libpp/browse/cost_columns.h"

namespace op::browse {
namespace {

/// The samples that were taken during the calls to or from each other symbol.
class call_costs {
public:
    /// A stack counts once for each symbol, however often it holds the call.
    void add(u32 symbol, const stack_row& stack)
    {
        entry& known = entries_[symbol];
        if (known.last_counted != &stack)
            known.amount += stack.amount;
        known.last_counted = &stack;
    }
    void add(u32 symbol, const tally& amount) { entries_[symbol].amount += amount; }

    std::vector<std::pair<u32, tally>> hottest_first() const
    {
        std::vector<std::pair<u32, tally>> sorted;
        for (const auto& [symbol, known] : entries_)
            sorted.emplace_back(symbol, known.amount);
        std::ranges::stable_sort(sorted, std::greater(), [](const auto& call) { return call.second.value; });
        return sorted;
    }

private:
    struct entry {
        tally amount;
        const stack_row* last_counted = nullptr;
    };
    std::map<u32, entry> entries_;
};

struct neighbours {
    call_costs callers;
    call_costs callees;
};

neighbours neighbours_of(const page_request& request, u32 symbol)
{
    const chosen_samples& chosen = request.chosen;
    neighbours found;
    for (const stack_row* stack : chosen.rows()) {
        u32 callee = no_index;
        chosen.walk(*stack, [&](u32 /*site*/, u32 caller) {
            if (callee == symbol)
                found.callers.add(caller, *stack);
            if (caller == symbol && callee != no_index)
                found.callees.add(callee, *stack);
            callee = caller;
        });
    }
    for (const arc_row* call : chosen.arcs()) {
        const u32 caller = chosen.symbols_at(call->caller).front();
        const u32 callee = chosen.symbols_at(call->callee).back();
        if (callee == symbol)
            found.callers.add(caller, call->amount);
        if (caller == symbol)
            found.callees.add(callee, call->amount);
    }
    return found;
}

} // namespace

page calls_page(const page_request& request, u32 symbol)
{
    const snapshot& all = request.all;
    const cost& own = request.chosen.symbol_costs()[symbol];
    const cost_columns figures(all, request.chosen);
    page made{.title = "Callers and callees of " + all.name_of(symbol),
              .notes = all.why_no_stacks,
              .columns = figures.titles(),
              .text_title = "symbol",
              .hints = {"Enter open", "s source", "a assembly", "/ search", "Esc back", "w whole name",
                        "L labels"}};
    made.columns.push_back({.title = "image", .is_optional = true});

    const auto add_heading = [&](const char* text) {
        made.rows.push_back({.text = text, .look = style::strong});
    };
    const auto add_row = [&](const char* role, u32 other, const tally& amount, page_kind opens) -> page_row& {
        page_row& row = made.rows.emplace_back(figures.row_for({amount, amount}));
        row.cells.push_back(image_cell(all.binary_of(other), request));
        row.text = all.name_of(other);
        row.id = role + all.symbols[other].id;
        row.opens = topic_of(opens, all, other);
        row.symbol = other;
        return row;
    };

    // The hottest caller and the hottest callee stand next to the function, and so are in view.
    const neighbours found = neighbours_of(request, symbol);
    auto callers = found.callers.hottest_first();
    std::ranges::reverse(callers);
    add_heading(callers.empty() ? "Callers: none recorded" : "Callers");
    for (const auto& [caller, amount] : callers)
        add_row("caller ", caller, amount, page_kind::calls).callee = all.symbols[symbol].id;

    add_heading("Function, with all that it calls");
    made.first_row = made.rows.size();
    add_row("total ", symbol, own.total, page_kind::source).look = style::strong;
    if (const tally innermost = request.chosen.innermost_samples(symbol); innermost.count != 0)
        add_row("self ", symbol, innermost, page_kind::source).text =
            innermost == own.self ? "(self)" : "(self, without the inlined callees)";

    const auto callees = found.callees.hottest_first();
    add_heading(callees.empty() ? "Callees: none recorded" : "Callees");
    for (const auto& [callee, amount] : callees)
        add_row("callee ", callee, amount, page_kind::calls);
    return made;
}

} // namespace op::browse

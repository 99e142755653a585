// The list of symbols.
#include "libpp/browse/symbol_list.h"

namespace op::browse {
namespace {

struct inlined_part {
    u32 symbol;
    cost spent; ///< of its copies in one real function
};

/// For each real function, the hottest of the inlined ones in it.
std::map<u32, std::vector<inlined_part>> inlined_parts_of(const page_request& request)
{
    constexpr double least_percent = 1;
    constexpr size_t most_parts = 8;
    interner<std::pair<u32, u32>> pairs; // of a holder and a part
    site_owners owners(request.all.sampled.sites.size());
    for (u32 site = 0; site < owners.size(); ++site) {
        const std::vector<u32>& symbols = request.chosen.symbols_at(site);
        for (size_t level = symbols.size() - 1;
             level-- != 0;) // an outer part is numbered before an inner one
            owners[site].push_back(pairs.add({symbols.back(), symbols[level]}));
    }
    const std::vector<cost> costs = request.chosen.add_up(owners, pairs.size(), self_owner::each);

    std::map<u32, std::vector<inlined_part>> parts;
    for (u32 number = 0; number < pairs.size(); ++number) {
        const auto [holder, symbol] = pairs[number];
        const bool is_large = request.chosen.percent(costs[number].total) >= least_percent;
        if (is_large && is_listed(request, costs[number]) && request.all.function_of(symbol).selected)
            parts[holder].push_back({symbol, costs[number]});
    }
    for (auto& [holder, list] : parts) {
        std::ranges::stable_sort(list, std::greater(),
                                 [](const inlined_part& part) { return part.spent.total.value; });
        list.resize(std::min(list.size(), most_parts));
    }
    return parts;
}

/// The samples in the code of any of the symbols, which may lie within each other.
tally samples_in(const page_request& request, const std::vector<u32>& symbols)
{
    const chosen_samples& chosen = request.chosen;
    std::vector<bool> is_among(request.all.symbols.size());
    for (const u32 symbol : symbols)
        is_among[symbol] = true;
    tally sum;
    for (const stack_row* row : chosen.rows()) {
        const std::vector<u32>& owners = chosen.symbols_at(row->site);
        const auto end = chosen.choice().splits_inlined ? owners.begin() + 1 : owners.end();
        if (std::any_of(owners.begin(), end, [&](u32 symbol) { return is_among[symbol]; }))
            sum += row->amount;
    }
    return sum;
}

void add_asked_for_columns(page& made, const layout& how, bool has_all_images)
{
    if (how.accumulated)
        made.columns.push_back({.title = "so far", .is_right_aligned = true});
    if (how.show_address)
        made.columns.push_back({.title = "address"});
    if (how.debug_info)
        made.columns.push_back({.title = "line"});
    if (has_all_images)
        made.columns.push_back({.title = "image", .is_optional = true});
}

} // namespace

page symbols_page(const page_request& request)
{
    const layout& how = request.wanted.how;
    const bool has_all_images = request.about.subject.empty();
    const std::vector<cost>& costs = request.chosen.symbol_costs();
    const cost_columns figures(request.all, request.chosen, costs);
    page made{
        .title = has_all_images ? "Symbols" : "Symbols in " + request.about.name,
        .aside = "i inlined  " + order_in_words(request.wanted),
        .columns = figures.titles(),
        .text_title = "symbol",
        .hints = {"Enter callers", "s source", "a asm", "/ search", "Esc back", "L labels", "w whole name"},
        .is_filtered = true};
    add_asked_for_columns(made, how, has_all_images);

    tally so_far;
    const auto add_row = [&](u32 symbol, const cost& spent) -> page_row& {
        page_row& row = made.rows.emplace_back(symbol_row_for(request, figures, symbol, spent));
        const function& code = request.all.function_of(symbol);
        if (how.accumulated)
            row.cells.push_back(figures.share(so_far));
        if (how.show_address)
            row.cells.push_back(code.inlined_into == no_index ? format_address(code.start.value) : "");
        if (how.debug_info)
            row.cells.push_back(shown_location(code.declared, how));
        if (has_all_images)
            row.cells.push_back(image_cell(request.all.binary_of(symbol), request));
        return row;
    };

    const std::vector<u32> symbols = symbols_to_list(request, request.about.subject, has_all_images);
    std::map<u32, std::vector<inlined_part>> parts;
    if (!lists_inlined_alone(request))
        parts = inlined_parts_of(request);
    for (const u32 symbol : symbols) {
        const bool is_part_of_another =
            request.all.symbols[symbol].is_inlined && !request.chosen.choice().splits_inlined;
        if (!is_part_of_another)
            so_far += costs[symbol].self;
        add_row(symbol, costs[symbol]);
        for (const inlined_part& part : parts[symbol]) {
            page_row& row = add_row(part.symbol, part.spent);
            row.cells[0].clear(); // so that the column still adds up to the total
            row.text.insert(0, "  ");
            row.id += request.all.symbols[symbol].id;
        }
    }
    if (!request.search.empty())
        made.aside = strf("{} found, {} self", symbols.size(), figures.share(samples_in(request, symbols)));
    if (!request.search.empty() && symbols.empty())
        made.notes = notes_on_failed_search(request);
    return made;
}

} // namespace op::browse

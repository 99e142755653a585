#include "libpp/browse/symbol_list.h"

namespace op::browse {
namespace {

const tally& ranked_cost(const cost& spent, list_order order)
{
    return order == list_order::total ? spent.total : spent.self;
}

void sort_symbols(const page_request& request, std::vector<u32>& symbols)
{
    const snapshot& all = request.all;
    const std::vector<cost>& costs = request.chosen.symbol_costs();
    const list_order order = request.wanted.order;
    std::ranges::sort(symbols, [&](u32 left, u32 right) {
        const function& one = all.function_of(left);
        const function& other = all.function_of(right);
        if (order == list_order::name && one.name != other.name)
            return one.name < other.name;
        if (order == list_order::image && one.binary != other.binary)
            return std::tie(all.binary_of(left).name, one.binary) <
                   std::tie(all.binary_of(right).name, other.binary);
        if (order == list_order::line && one.declared != other.declared)
            return std::tie(one.declared.file, one.declared.line) <
                   std::tie(other.declared.file, other.declared.line);
        if (order == list_order::address && one.start != other.start)
            return one.start < other.start;
        if (costs_more(costs[left], costs[right], order))
            return true;
        return !costs_more(costs[right], costs[left], order) && all.symbols[left].id < all.symbols[right].id;
    });
    if (request.wanted.how.reverse)
        std::ranges::reverse(symbols);
}

} // namespace

bool is_listed(const page_request& request, const cost& spent)
{
    const double percent = request.chosen.percent(ranked_cost(spent, request.wanted.order));
    return spent.total.count != 0 && percent >= request.wanted.how.threshold;
}

bool costs_more(const cost& left, const cost& right, list_order order)
{
    const auto rank = [&](const cost& one) {
        return std::tuple(ranked_cost(one, order).value, one.total.value, one.self.value);
    };
    return rank(left) > rank(right);
}

std::string order_in_words(const preferences& wanted)
{
    constexpr const char* names[] = {"self", "total", "name", "image", "line", "address"};
    return strf("o sort: {}{}", names[static_cast<size_t>(wanted.order)],
                wanted.how.reverse ? ", reversed" : "");
}

bool lists_inlined_alone(const page_request& request)
{
    return request.chosen.choice().splits_inlined || !request.search.empty() || request.wanted.names_symbols;
}

std::vector<u32> symbols_to_list(const page_request& request, const std::string& path, bool searches_images)
{
    const snapshot& all = request.all;
    std::vector<u32> by_name;
    std::vector<u32> by_image;
    for (u32 symbol = 0; symbol < all.symbols.size(); ++symbol) {
        const binary& holder = all.binary_of(symbol);
        const bool is_in_image = path.empty() || holder.path == path;
        const bool has_own_row = !all.symbols[symbol].is_inlined || lists_inlined_alone(request);
        if (!is_in_image || !has_own_row || !all.function_of(symbol).selected ||
            !is_listed(request, request.chosen.symbol_costs()[symbol]))
            continue;
        if (request.search.empty() || request.search.matches(all.name_of(symbol)))
            by_name.push_back(symbol);
        else if (searches_images && request.search.matches(holder.name))
            by_image.push_back(symbol);
    }
    std::vector<u32> symbols = by_name.empty() ? std::move(by_image) : std::move(by_name);
    sort_symbols(request, symbols);
    return symbols;
}

strings notes_on_failed_search(const page_request& request)
{
    strings notes;
    if (!request.about.subject.empty())
        notes.emplace_back("S lists the symbols of all images.");
    if (!request.chosen.choice().splits_inlined)
        notes.emplace_back("i adds the inlined functions of libraries.");
    return notes;
}

page_row symbol_row_for(const page_request& request, const cost_columns& figures, u32 symbol,
                        const cost& spent)
{
    page_row row = figures.row_for(spent);
    row.text = request.all.name_of(symbol);
    row.id = request.all.symbols[symbol].id;
    row.opens = topic_of(page_kind::calls, request.all, symbol);
    row.symbol = symbol;
    return row;
}

} // namespace op::browse

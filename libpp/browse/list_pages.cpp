// The lists of images and of symbols.
#include "libpp/browse/cost_columns.h"

#include <numeric>

namespace op::browse {
namespace {

const tally& ranked_cost(const cost& spent, list_order order)
{
    return order == list_order::total ? spent.total : spent.self;
}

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

/// Those of one image, or with an empty path those of all. A search that matches no name may match images.
std::vector<u32> symbols_to_list(const page_request& request, const std::string& path, bool searches_images)
{
    const snapshot& all = request.all;
    std::vector<u32> by_name;
    std::vector<u32> by_image;
    for (u32 symbol = 0; symbol < all.symbols.size(); ++symbol) {
        const binary& holder = all.binary_of(symbol);
        const bool is_in_image = path.empty() || holder.path == path;
        if (!is_in_image || !all.function_of(symbol).selected ||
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

page_row symbol_row_for(const page_request& request, const cost_columns& figures, u32 symbol)
{
    page_row row = figures.row_for(request.chosen.symbol_costs()[symbol]);
    row.text = request.all.name_of(symbol);
    row.id = request.all.symbols[symbol].id;
    row.opens = topic_of(page_kind::calls, request.all, symbol);
    row.symbol = symbol;
    return row;
}

/// A binary's inlined functions are in that binary, so each site has one owner.
std::vector<cost> costs_of_images(const page_request& request)
{
    const profile& sampled = request.all.sampled;
    site_owners owners;
    for (const site& place : sampled.sites) {
        const auto is_selected = [&](const site_frame& level) {
            return sampled.functions[level.function].selected;
        };
        const u32 holder = place.frames.back().function;
        const bool is_counted = !sampled.is_marker(holder) && std::ranges::any_of(place.frames, is_selected);
        owners.push_back({is_counted ? sampled.functions[holder].binary : no_index});
    }
    return request.chosen.add_up(owners, sampled.binaries.size());
}

std::vector<u32> images_to_list(const page_request& request, const std::vector<cost>& costs)
{
    const std::vector<binary>& binaries = request.all.sampled.binaries;
    const list_order order = request.wanted.order;
    std::vector<u32> images(binaries.size());
    std::iota(images.begin(), images.end(), 0);
    std::erase_if(images, [&](u32 number) {
        const std::string name = shown_name(binaries[number].path, request.wanted.how);
        return !is_listed(request, costs[number]) || !request.search.matches(name);
    });
    std::ranges::sort(images, {},
                      [&](u32 number) { return std::tie(binaries[number].name, binaries[number].path); });
    if (order != list_order::name && order != list_order::image)
        std::ranges::stable_sort(
            images, [&](u32 left, u32 right) { return costs_more(costs[left], costs[right], order); });
    if (request.wanted.how.reverse)
        std::ranges::reverse(images);
    return images;
}

} // namespace

page images_page(const page_request& request)
{
    const std::vector<cost> costs = costs_of_images(request);
    const bool is_searched = !request.search.empty();
    const cost_columns figures(request.all, request.chosen,
                               is_searched ? request.chosen.symbol_costs() : costs);
    page made{.title = "Images",
              .aside = order_in_words(request.wanted),
              .columns = figures.titles(),
              .text_title = "image",
              .hints = {"Enter symbols", "S all symbols", "/ search", "L labels"},
              .is_filtered = true};
    if (!is_searched) {
        page_row whole = figures.row_for({request.chosen.total(), request.chosen.total()});
        whole.text = whole.id = "(all images)";
        whole.figures = style::plain;
        whole.opens = topic{page_kind::symbols};
        made.rows.push_back(std::move(whole));
        made.first_row = 1;
    }
    for (const u32 number : images_to_list(request, costs)) {
        const binary& holder = request.all.sampled.binaries[number];
        page_row row = figures.row_for(costs[number]);
        row.text = request.wanted.how.long_names ? holder.path : holder.name;
        row.id = row.detail = holder.path;
        row.opens = topic{page_kind::symbols, holder.path, holder.name};
        made.rows.push_back(std::move(row));
    }

    // Whoever searches on the first page may well be looking for a function.
    const std::vector<u32> symbols = is_searched ? symbols_to_list(request, "", false) : std::vector<u32>();
    if (!symbols.empty()) {
        made.title = "Images and symbols";
        made.text_title = "image or symbol";
        made.hints = {"Enter open", "s source", "a assembly", "/ search"};
    }
    for (const u32 symbol : symbols) {
        made.rows.push_back(symbol_row_for(request, figures, symbol));
        made.rows.back().text += "  in " + request.all.binary_of(symbol).name;
    }
    return made;
}

page symbols_page(const page_request& request)
{
    const layout& how = request.wanted.how;
    const bool has_all_images = request.about.subject.empty();
    const cost_columns figures(request.all, request.chosen, request.chosen.symbol_costs());
    page made{
        .title = has_all_images ? "Symbols" : "Symbols in " + request.about.name,
        .aside = order_in_words(request.wanted),
        .columns = figures.titles(),
        .text_title = "symbol",
        .hints = {"Enter callers", "s source", "a asm", "/ search", "Esc back", "L labels", "w whole name"},
        .is_filtered = true};
    if (how.accumulated)
        made.columns.push_back({.title = "so far", .is_right_aligned = true});
    if (how.show_address)
        made.columns.push_back({.title = "address"});
    if (how.debug_info)
        made.columns.push_back({.title = "line"});
    if (has_all_images)
        made.columns.push_back({.title = "image", .is_optional = true});

    tally so_far;
    for (const u32 symbol : symbols_to_list(request, request.about.subject, has_all_images)) {
        page_row row = symbol_row_for(request, figures, symbol);
        const function& code = request.all.function_of(symbol);
        so_far += request.chosen.symbol_costs()[symbol].self;
        if (how.accumulated)
            row.cells.push_back(figures.share(so_far));
        if (how.show_address)
            row.cells.push_back(format_address(code.start.value));
        if (how.debug_info)
            row.cells.push_back(shown_location(code.declared, how));
        if (has_all_images)
            row.cells.push_back(image_cell(request.all.binary_of(symbol), how));
        made.rows.push_back(std::move(row));
    }
    if (!request.search.empty())
        made.aside = strf("{} found, {} self", made.rows.size(), figures.share(so_far));
    return made;
}

} // namespace op::browse

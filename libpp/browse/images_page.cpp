// The list of images.
#include "libpp/browse/symbol_list.h"

#include <numeric>

namespace op::browse {
namespace {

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
    if (made.rows.empty() && symbols.empty() && is_searched)
        made.notes = notes_on_failed_search(request);
    for (const u32 symbol : symbols) {
        made.rows.push_back(symbol_row_for(request, figures, symbol, request.chosen.symbol_costs()[symbol]));
        made.rows.back().text += "  in " + request.all.binary_of(symbol).name;
    }
    return made;
}

} // namespace op::browse

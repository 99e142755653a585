#include "libpp/browse/pages.h"

namespace op::browse {
namespace {

page page_about_symbol(const page_request& request, page (*make)(const page_request&, u32))
{
    const u32 symbol = request.all.find_symbol(request.about.subject);
    if (symbol != no_index && request.chosen.symbol_costs()[symbol].total.count != 0)
        return make(request, symbol);
    const bool is_in_arcs = symbol != no_index && !request.chosen.arcs().empty();
    if (is_in_arcs)
        return make(request, symbol);

    page empty{.title = request.about.name, .hints = {"Esc back"}};
    const bool is_hidden = symbol != no_index && request.all.symbols[symbol].is_inlined &&
                           request.all.symbols[symbol].is_from_library &&
                           !request.chosen.choice().splits_inlined;
    if (is_hidden)
        empty.notes = {"The inlined functions of libraries are hidden; i shows them."};
    else if (request.wanted.is_live)
        empty.notes = {"It has no samples in this interval."};
    else
        empty.notes = {"It has no samples of this event with these labels."};
    return empty;
}

} // namespace

page make_page(const page_request& request)
{
    const page_kind kind = request.about.kind;
    const profile& sampled = request.all.sampled;
    const bool needs_samples = kind != page_kind::help && kind != page_kind::warnings;
    if (needs_samples && sum_of(sampled.totals).count == 0)
        return {.title = sampled.idle_samples != 0 ? "Idle." : "Waiting for samples."};

    switch (kind) {
    case page_kind::images:
        return images_page(request);
    case page_kind::symbols:
        return symbols_page(request);
    case page_kind::calls:
        return page_about_symbol(request, calls_page);
    case page_kind::source:
        return page_about_symbol(request, source_page);
    case page_kind::assembly:
        return page_about_symbol(request, assembly_page);
    case page_kind::whole_name:
        return page_about_symbol(request, whole_name_page);
    case page_kind::label_keys:
        return label_keys_page(request);
    case page_kind::label_values:
        return label_values_page(request);
    case page_kind::warnings:
        return warnings_page(request);
    case page_kind::help:
        break;
    }
    return help_page(request);
}

topic topic_of(page_kind kind, const snapshot& all, u32 symbol)
{
    return {.kind = kind, .subject = all.symbols[symbol].id, .name = all.name_of(symbol)};
}

} // namespace op::browse

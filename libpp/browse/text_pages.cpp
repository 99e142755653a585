// The pages that are only text: help, warnings, and a symbol's whole name.
#include "libpp/browse/cost_columns.h"
#include "libpp/output/header.h"
#include "libutil++/base/text_width.h"

namespace op::browse {
namespace {

page text_page(std::string title)
{
    return {.title = std::move(title), .hints = {"Esc back", "Up/Down scroll"}, .has_cursor = false};
}

void add_paragraph(page& made, std::string_view text, size_t width, style look = style::plain)
{
    for (std::string& line : wrapped_lines(text, width))
        made.rows.push_back({.text = std::move(line), .look = look});
}

void add_section(page& made, std::string_view heading, const strings& paragraphs, size_t width)
{
    if (!made.rows.empty())
        made.rows.emplace_back();
    add_paragraph(made, heading, width, style::strong);
    for (const std::string& text : paragraphs)
        add_paragraph(made, text, width);
}

} // namespace

page help_page(const page_request& request)
{
    // Side by side, these fit 80 by 24.
    static const strings moving = {
        "Up Down, k j      move",
        "PgUp PgDn, Space  move by a screen",
        "Home End, g G     first, last row",
        "Enter, Right, l   open the row",
        "Esc, Left, h      back (or Backspace)",
        "< >               scroll sideways",
        "/                 search: a|b, a*b",
        "n N               next, previous match",
        "Tab Shift-Tab     next, prev. hot line",
        "f                 next file or copy",
        "o r               sort, reverse",
        "p                 pause --top",
        "Ctrl-L            redraw",
        "q                 quit",
    };
    static const strings views = {
        "I  images",
        "S  symbols of all images",
        "c  callers and callees",
        "s  source, at the hottest line",
        "a  assembly",
        "w  whole name",
        "L  labels: threads, processes ...",
        "x  remove the filter by labels",
        "e  next event",
        "i  split off all inlined functions",
        "!  warnings, and what was recorded",
        "?  this help",
    };
    constexpr size_t column_width = 40;
    page made = text_page("Help: keys");
    const bool is_side_by_side = request.width >= 2 * column_width - 2;
    for (size_t line = 0; line < moving.size(); ++line) {
        const bool has_neighbour = is_side_by_side && line < views.size();
        made.rows.push_back({.text = has_neighbour ? strf("{:<{}}{}", moving[line], column_width, views[line])
                                                   : moving[line]});
    }
    if (!is_side_by_side)
        for (const std::string& line : views)
            made.rows.push_back({.text = line});
    made.rows.emplace_back();
    add_paragraph(
        made,
        "self is the share of the samples in a function's or line's code, and total adds all that it "
        "calls. An indented function is inlined, and a part of the one above it. A caller's or "
        "callee's share is that of the samples taken during those calls.",
        request.width);
    return made;
}

page warnings_page(const page_request& request)
{
    page made = text_page("Warnings, and what was recorded");
    strings items;
    for (const std::string& text : request.warnings)
        items.push_back("- " + text);
    add_section(made, items.empty() ? "No warnings" : "Warnings", items, request.width);
    add_section(made, "Recording", header_lines(request.all.sampled), request.width);
    return made;
}

page whole_name_page(const page_request& request, u32 symbol)
{
    const snapshot& all = request.all;
    const function& code = all.function_of(symbol);
    const cost& spent = request.chosen.symbol_costs()[symbol];
    const cost_columns figures(all, request.chosen);
    page made = text_page("Whole name of " + all.name_of(symbol));
    const std::string whole = all.sampled.whole_name(all.symbols[symbol].function);
    add_paragraph(made, whole, request.width);
    add_section(made, "Cost",
                {strf("self {}, {}; total {}, {}", figures.in_words(spent.self), figures.share(spent.self),
                      figures.in_words(spent.total), figures.share(spent.total))},
                request.width);
    add_section(made, "Image", {all.binary_of(symbol).path}, request.width);
    if (!code.declared.file.empty())
        add_section(made, "Source", {shown_location(code.declared, {.long_names = true})}, request.width);
    if (code.system_name != whole)
        add_section(made, "Symbol", {code.system_name}, request.width);
    if (!code.twins.empty())
        add_section(made, "Identical functions that share this code", code.twins, request.width);
    return made;
}

} // namespace op::browse

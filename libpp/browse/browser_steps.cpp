// The keys that step through a series: matches, hot lines, files, events and orders.
#include "libpp/browse/browser.h"

namespace op::browse {
namespace {

/// The position after or before that of `current`, going round the ends; 0 if it is not in the list.
template <typename Item>
size_t position_beside(const std::vector<Item>& items, const Item& current, bool goes_back = false)
{
    const auto position = static_cast<size_t>(std::ranges::find(items, current) - items.begin());
    if (position == items.size())
        return 0;
    return (position + (goes_back ? items.size() - 1 : 1)) % items.size();
}

} // namespace

void browser::find_next(bool goes_back)
{
    const page& shown = current_page();
    const size_t start = here().view.cursor + (goes_back ? shown.rows.size() - 1 : 1);
    if (here().search.empty())
        message_ = "Nothing has been searched for here; / searches.";
    else if (!here().jump_to_match(start, goes_back, shown, height()))
        message_ = "Nothing matches " + printable(here().search);
}

void browser::go_to_next_hot_row(bool goes_back)
{
    const page& shown = current_page();
    if (shown.hot_rows.empty()) {
        message_ = "Tab goes through the hot lines of source and assembly.";
        return;
    }
    const size_t rank = position_beside(shown.hot_rows, here().view.cursor, goes_back);
    here().jump_to(shown.hot_rows[rank], shown, height());
    message_ = strf("Hot line {} of {}", rank + 1, shown.hot_rows.size());
}

void browser::go_to_next_part()
{
    const page& shown = current_page();
    if (shown.parts.size() < 2) {
        message_ = "There is no other file or copy to show here.";
        return;
    }
    here().about.part = shown.parts[position_beside(shown.parts, shown.part)];
    here().forget_row();
    page_.reset();
}

void browser::choose_next_event()
{
    strings names;
    for (const listed_event& counted : all_->events)
        names.push_back(counted.name);
    const std::string current = chosen_->event() ? chosen_->event()->name : "";
    if (names.empty() || names == strings{current}) {
        message_ = "There is no other event.";
        return;
    }
    const size_t next = position_beside(names, current);
    choice_.event = names[next];
    message_ = strf("Event {} of {}: {}", next + 1, names.size(), choice_.event);
    page_.reset();
}

void browser::choose_next_order()
{
    const page_kind kind = here().about.kind;
    if (kind != page_kind::symbols && kind != page_kind::images) {
        message_ = "Only images and symbols can be sorted.";
        return;
    }
    std::vector<list_order> orders{list_order::self, list_order::total, list_order::name};
    const bool has_totals = std::ranges::count(current_page().columns, "total", &column::title) != 0;
    if (!has_totals)
        std::erase(orders, list_order::total);
    if (kind == page_kind::symbols && here().about.subject.empty())
        orders.push_back(list_order::image);
    wanted_.order = orders[position_beside(orders, wanted_.order)];
    here().forget_row();
    page_.reset();
}

} // namespace op::browse

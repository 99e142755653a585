#include "libpp/browse/cost_columns.h"

#include "libutil++/base/text_width.h"

namespace op::browse {
namespace {

style heat_of(double percent)
{
    constexpr double least_hot = 5;
    constexpr double least_warm = 0.5;
    if (percent >= least_hot)
        return style::hot;
    return percent >= least_warm ? style::warm : style::plain;
}

} // namespace

cost_columns::cost_columns(const snapshot& all, const chosen_samples& chosen, const std::vector<cost>& costs)
    : chosen_(chosen), style_(all.sampled),
      has_totals_(std::ranges::any_of(costs, [](const cost& one) { return one.self != one.total; }))
{
}

std::vector<column> cost_columns::titles() const
{
    const listed_event* counted = chosen_.event();
    std::vector<column> columns{
        {.title = counted ? style_.unit(counted->klass) : "samples", .is_optional = true},
        {.title = has_totals_ ? "self" : "share", .is_right_aligned = true}};
    if (has_totals_)
        columns.push_back({.title = "total", .is_right_aligned = true});
    return columns;
}

page_row cost_columns::row_for(const cost& spent) const
{
    page_row row{.cells = {figure(spent.self), share(spent.self)}};
    if (has_totals_)
        row.cells.push_back(share(spent.total));
    if (spent.self == tally() && spent.total == tally())
        std::ranges::fill(row.cells, "");
    row.figures = heat_of(std::max(chosen_.percent(spent.self), chosen_.percent(spent.total)));
    return row;
}

std::string cost_columns::figure(const tally& amount) const
{
    const listed_event* counted = chosen_.event();
    return counted ? std::string(trim(style_.text(counted->klass, amount))) : "0";
}

std::string cost_columns::in_words(const tally& amount) const
{
    const std::string unit = titles()[0].title;
    return strf("{} {}", figure(amount), unit == "samples" && amount.count == 1 ? "sample" : unit);
}

std::string cost_columns::share(const tally& amount) const
{
    return strf("{:.2f}%", chosen_.percent(amount));
}

std::string image_cell(const binary& holder, const page_request& request)
{
    const size_t widest_name = std::max<size_t>(request.width / 5, 16);
    return request.wanted.how.long_names ? holder.path : with_end_cut(holder.name, widest_name);
}

} // namespace op::browse

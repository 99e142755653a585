#include "libpp/commands/regressions.h"

#include "libpp/profile/amounts.h"

namespace op {
namespace {

/// "parse", "thread=worker" or "parse in thread=worker".
std::string subject_of(const difference_row& row)
{
    const profile& owner = *row.owner;
    if (!row.symbol)
        return owner.group_title(row.group);
    const std::string& name = row.symbol_name();
    return owner.is_grouped() ? strf("{} in {}", name, owner.group_title(row.group)) : name;
}

strings share_regressions(const comparison& compared, double limit)
{
    strings messages;
    for (const difference_row& row : compared.rows)
        if (row.points > limit)
            messages.push_back(strf(
                "regression: {} rose by {:.2f} points, which is more than noise and than --fail-above={}",
                subject_of(row), row.points, limit));
    return messages;
}

/// "210.0 ms of cpu-clock", "4096 bytes of kmem:kmalloc" or "12 page-faults".
std::string cost_in_words(double cost, const event& counted)
{
    const std::string name = printable(counted.name);
    if (counted.unit == value_unit::nanoseconds)
        return strf("{} of {}", time_text(static_cast<u64>(cost)), name);
    return strf("{:.0f} {}{}", cost, counted.unit == value_unit::bytes ? "bytes of " : "", name);
}

void add_cost_regressions(const comparison& compared, const profile& after, size_t event_number, double limit,
                          strings& messages)
{
    const double baseline_total = compared.total_costs[event_number].before;
    const auto check = [&](const std::string& subject, const cost_change& change) {
        const double rise = change.judged_difference;
        if (!change.rose() || 100 * rise <= limit * baseline_total)
            return;
        messages.push_back(
            strf("regression: {} rose by {}, or {:.1f}% of the baseline's total, which is more "
                 "than noise and than --fail-above={}",
                 subject, cost_in_words(rise, after.events[event_number].summary),
                 100 * rise / baseline_total, limit));
    };
    check("the total", compared.total_costs[event_number]);
    if (after.is_grouped())
        for (const difference_row& group : compared.groups)
            check(subject_of(group), group.costs[event_number]);
    for (const difference_row& row : compared.rows)
        if (row.symbol)
            check(subject_of(row), row.costs[event_number]);
}

/// Whether a function's cost may only have moved into its caller, or out of it, unseen.
bool may_hide_inlining(const comparison& compared)
{
    const auto came_or_went = [](const difference_row& row) {
        const cost_change& change = row.costs[0];
        const bool is_on_one_side = change.before == 0 || change.after == 0;
        return row.symbol && change.is_significant() && is_on_one_side &&
               !row.owner->binary_of(row.symbol->function).undescribed.empty();
    };
    return !compared.total_costs[0].is_significant() && std::ranges::any_of(compared.rows, came_or_went);
}

} // namespace

strings find_regressions(const comparison& compared, const profile& after, double limit)
{
    if (!compared.by_cost)
        return share_regressions(compared, limit);
    strings messages;
    for (size_t number = 0; number < after.events.size(); ++number)
        add_cost_regressions(compared, after, number, limit, messages);
    if (!messages.empty() && may_hide_inlining(compared))
        messages.emplace_back(
            "the total is the same, and a function came or went; if only its inlining changed, "
            "build both sides with -g, so that it is found in its callers");
    return messages;
}

} // namespace op

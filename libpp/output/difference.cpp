#include "libpp/output/difference.h"

#include "libpp/output/symbol_columns.h"
#include "libpp/profile/events.h"
#include "libutil++/base/error.h"

#include <cmath>

namespace op {
namespace {

using pairing_key = std::tuple<std::string, std::string, std::string, size_t>;

/// Static functions of one name are paired in order of address.
std::map<pairing_key, const symbol_row*> rows_by_name(const profile& p, const name_pairing& pairing_name)
{
    layout by_address;
    by_address.sort = {"vma"};
    std::map<pairing_key, const symbol_row*> rows;
    for (const symbol_row* row : arrange_rows(p, p.rows, by_address)) {
        const function& f = p.functions[row->function];
        pairing_key key{pairing_name(p.apps[row->app]), pairing_name(p.binary_of(row->function).path),
                        f.found ? f.name + inlined_in(p, row->function) : "", 0};
        while (!rows.try_emplace(key, row).second)
            ++std::get<3>(key);
    }
    return rows;
}

strings folded_event_names(const profile& p, bool for_each_class)
{
    strings names;
    for (size_t i = 0; i < p.classes.size(); ++i)
        if (for_each_class || i == 0 || p.classes[i].event != p.classes[i - 1].event)
            names.push_back(folded_event_name(p.event_of(p.classes[i]).name));
    return names;
}

void check_comparable(const profile& before, const profile& after)
{
    if (folded_event_names(before, true) == folded_event_names(after, true))
        return;
    const strings old_events = folded_event_names(before, false),
                  new_events = folded_event_names(after, false);
    if (old_events == new_events)
        fail("the two profiles are split into different CPUs, threads or cgroups; add "
             "--merge=cpu,tgid,cgroup");
    if (std::find_first_of(old_events.begin(), old_events.end(), new_events.begin(), new_events.end()) ==
        old_events.end())
        fail("the two profiles have no event in common ({} against {}); record both with the same event",
             join(old_events, ", "), join(new_events, ", "));
    const bool in_baseline = old_events.size() > new_events.size();
    fail("the two profiles differ in their events; choose one with {} inside the {} braces",
         terms_for_one_event(in_baseline ? before : after), in_baseline ? "first" : "second");
}

} // namespace

name_pairing::name_pairing(const profile& before, const profile& after)
{
    // A few samples from the launch, such as those of a shell before its exec, do not make a second
    // application.
    const auto main_app = [](const profile& p) {
        std::map<u32, u64> samples;
        for (const image_row& row : p.image_rows)
            if ((samples[row.app] += sum_of(row.counts).count) >= sum_of(p.totals).count / 20 * 19)
                return p.apps[row.app];
        return std::string();
    };
    if (!main_app(before).empty() && !main_app(after).empty()) {
        old_app_ = main_app(before);
        new_app_ = main_app(after);
    }
}

std::string name_pairing::operator()(const std::string& path) const
{
    const std::string_view name = base_name(path == old_app_ ? new_app_ : path);
    return std::string(name.substr(0, std::min(name.find(".so."), name.find(" (tgid:"))));
}

bool differs_significantly(u64 old_count, u64 old_total, u64 new_count, u64 new_total, size_t tests)
{
    constexpr double false_alarms = 0.01;
    if (old_total == 0 || new_total == 0)
        return false;
    const auto a = static_cast<double>(old_count), n = static_cast<double>(old_total),
               b = static_cast<double>(new_count), m = static_cast<double>(new_total);
    const double pooled = (a + b) / (n + m), spread = 1 / n + 1 / m;
    const double gap = std::abs(b / m - a / n) - spread / 2; // with the continuity correction
    return gap > 0 && std::erfc(gap / std::sqrt(2 * pooled * (1 - pooled) * spread)) <
                          false_alarms / static_cast<double>(tests);
}

std::vector<difference_row> compare_profiles(const profile& before, const profile& after, const layout& how)
{
    check_comparable(before, after);
    std::map<pairing_key, difference_row> paired;
    for (const profile* p : {&before, &after})
        for (const auto& [key, row] : rows_by_name(*p, name_pairing(before, after)))
            (p == &before ? paired[key].before : paired[key].after) = row;
    const tallies none(after.classes.size());
    std::vector<difference_row> rows;
    size_t tests = 0;
    for (auto& [key, row] : paired) {
        row.old_counts = row.before ? row.before->counts : none;
        row.new_counts = row.after ? row.after->counts : none;
        tests += sum_of(row.old_counts).count + sum_of(row.new_counts).count >= 5 ? none.size()
                                                                                  : 0; // fewer can never pass
        if (passes_threshold(row.old_counts, before.totals, how.threshold) ||
            passes_threshold(row.new_counts, after.totals, how.threshold))
            rows.push_back(row);
    }
    for (difference_row& row : rows) {
        for (size_t i = 0; i < none.size(); ++i) {
            if (!differs_significantly(row.old_counts[i].count, before.totals[i].count,
                                       row.new_counts[i].count, after.totals[i].count,
                                       std::max<size_t>(tests, 1)))
                continue;
            row.significant = true;
            row.points = std::max(row.points, percent_of(row.new_counts[i], after.totals[i]) -
                                                  percent_of(row.old_counts[i], before.totals[i]));
        }
    }
    std::map<const symbol_row*, size_t> ranks;
    layout all = how;
    all.threshold = 0;
    for (const profile* p : {&after, &before})
        for (const symbol_row* row : arrange_rows(*p, p->rows, all))
            ranks.emplace(row, ranks.size());
    std::sort(rows.begin(), rows.end(), [&](auto& a, auto& b) {
        return ranks[a.after ? a.after : a.before] < ranks[b.after ? b.after : b.before];
    });
    return rows;
}

void write_difference_text(const profile& before, const profile& after,
                           const std::vector<difference_row>& rows, const layout& how, output& out)
{
    symbol_columns columns(after, how, after.rows);
    columns.widen_for(symbol_columns(before, how, before.rows));
    columns.with_difference = true;
    columns.write_header(out);
    tallies running;
    for (const difference_row& row : rows) {
        add_to(running, row.new_counts);
        symbol_columns::figures figures{row.new_counts, after.totals, &running};
        for (size_t i = 0; i < row.new_counts.size(); ++i) {
            const double was = percent_of(row.old_counts[i], before.totals[i]),
                         is = percent_of(row.new_counts[i], after.totals[i]);
            figures.differences.push_back(was == 0 && is != 0 ? "+++"
                                          : is == 0 && was != 0
                                              ? "---"
                                              : format_percent(was == 0 ? 0 : 100 * (is - was) / was, true));
        }
        const symbol_row& shown = row.after ? *row.after : *row.before;
        out.print("{}\n", columns.row(row.after ? after : before, shown.app, shown.function, figures));
    }
}

} // namespace op

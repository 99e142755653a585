#include "libpp/output/html_heading.h"

#include "libpp/output/header.h"
#include "libpp/select/times.h"

namespace op {
namespace {

/// "app", "app and 3 others", or "the whole system".
std::string subject_of(const profile& side)
{
    std::map<std::string, double> percents; // by process
    double all = 0;
    for (const stack_row& row : side.stack_rows) {
        const double percent = percent_of(row.amount, side.totals[row.klass]);
        percents[side.process_name(row)] += percent;
        all += percent;
    }
    // A shell leaves a few samples before it executes the program.
    constexpr double least_share = 0.02;
    std::erase_if(percents, [&](const auto& process) { return process.second < least_share * all; });
    const bool is_system_wide = std::ranges::any_of(side.data.recordings, &recording_info::is_system_wide);
    if (percents.empty() || (is_system_wide && percents.size() > 1))
        return is_system_wide ? "the whole system" : "many programs";
    const auto largest = std::ranges::max_element(percents, {}, [](const auto& one) { return one.second; });
    const size_t others = percents.size() - 1;
    return others == 0 ? largest->first
                       : strf("{} and {} {}", largest->first, others, others == 1 ? "other" : "others");
}

/// What stands in each pair of braces, the baseline's first.
strings braced_terms(const strings& terms)
{
    const std::string text = join(terms, " ");
    strings braced;
    for (std::string_view rest = text; rest.find('{') != std::string_view::npos;) {
        take_until(rest, '{');
        braced.push_back(printable(trim(take_until(rest, '}'))));
    }
    braced.resize(2);
    return braced;
}

/// By the label, which --label=host=NAME may have set.
std::string hosts_of(const profile& side)
{
    std::set<std::string> hosts;
    for (const u32 number : side.data.selected_recordings)
        hosts.emplace(complete_labels({}, side.data.recordings[number])[label_key::host]);
    return hosts.size() == 1 ? printable(*hosts.begin()) : strf("{} hosts", hosts.size());
}

nlohmann::json page_side(const profile& side, const std::string& terms, double scale, const layout& how)
{
    return {{"program", subject_of(side)},
            {"terms", terms},
            {"host", hosts_of(side)},
            {"date", side.data.covered.empty() ? "" : format_time(side.data.covered.start)},
            {"header", how.header ? header_lines(side) : strings()},
            {"hasStacks", side.has_stacks},
            {"scale", scale}};
}

} // namespace

void describe_subject(nlohmann::json& page, const report& wanted)
{
    page["verdicts"] = nlohmann::json::array();
    if (const comparison* compared = wanted.compared) {
        const strings terms = braced_terms(wanted.origin.terms);
        page["sides"] = {page_side(wanted.sampled, terms[1], compared->new_scale, wanted.how),
                         page_side(compared->baseline, terms[0], compared->old_scale, wanted.how)};
        page["comparison"] = {{"byCost", compared->by_cost},
                              {"runs", nlohmann::json::array({compared->new_runs, compared->old_runs})},
                              {"notes", compared->cost_notes}};
        for (const cost_change& total : compared->total_costs)
            page["verdicts"].push_back({{"before", total.before},
                                        {"judgedDifference", total.judged_difference},
                                        {"noise", total.noise}});
    } else {
        page["sides"].push_back(page_side(wanted.sampled, "", 1, wanted.how));
    }

    time_span covered;
    for (const time_span& slot : wanted.timeline)
        covered.widen(slot);
    page["start"] = covered.empty() ? "" : format_time(covered.start);
    page["slots"] = nlohmann::json::array();
    for (const time_span& slot : wanted.timeline)
        page["slots"].push_back({slot.start - covered.start, slot.end - covered.start});
}

} // namespace op

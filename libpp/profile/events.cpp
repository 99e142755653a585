#include "libpp/profile/events.h"

#include "libpp/select/specification.h"

namespace op {
namespace {

/// The term that selects an event by one of its properties; empty if no single term does.
using term_maker = std::string (*)(const report_event&);

std::string name_term(const report_event& counted)
{
    return "event:" + counted.summary.name;
}

std::string count_term(const report_event& counted)
{
    return counted.periods.size() == 1 ? strf("count:{}", counted.summary.count) : "";
}

std::string unit_mask_term(const report_event& counted)
{
    const event& summary = counted.summary;
    return "unit-mask:" + (summary.mask_name.empty() ? std::to_string(summary.unit_mask) : summary.mask_name);
}

std::string sides_term(const report_event& counted)
{
    return strf("event:{}:{}", counted.summary.name, sides_of(counted.summary));
}

/// None if some event has no such term.
strings distinct_terms(const profile& sampled, term_maker term_for)
{
    std::map<std::string, std::string> by_folded_form; // since selection ignores letter case
    for (const report_event& counted : sampled.events) {
        const std::string term = term_for(counted);
        if (term.empty())
            return {};
        by_folded_form.try_emplace(folded_event_name(term), term);
    }
    strings terms;
    for (const auto& [folded, term] : by_folded_form)
        terms.push_back(term);
    return terms;
}

} // namespace

bool is_timer(const event& counted)
{
    const std::string name = folded_event_name(counted.name);
    return name.starts_with("cpu-clock") || name.starts_with("task-clock") || name == "timer";
}

bool weighs_unequally(const event& counted)
{
    // The kernel gives a timer a fixed period even when it is asked for a frequency.
    const bool is_timer_at_a_frequency = is_timer(counted) && counted.count != 0;
    return counted.weighted && !is_timer_at_a_frequency;
}

u64 weight_of(const report_event& counted, const tally& amount)
{
    return counted.summary.weighted || counted.shows_value ? amount.value : amount.count;
}

u64 total_weight(const profile& sampled, const tallies& counts)
{
    u64 total = 0;
    for (size_t klass = 0; klass < counts.size(); ++klass)
        total += weight_of(sampled.report_event_of(klass), counts[klass]);
    return total;
}

bool ranks_by_time(const profile& sampled)
{
    return !sampled.events.empty() && sampled.events[0].shows_time();
}

u64 total_time(const profile& sampled, const tallies& counts)
{
    u64 total = 0;
    for (size_t klass = 0; klass < counts.size(); ++klass)
        if (sampled.report_event_of(klass).shows_time())
            total += counts[klass].value;
    return total;
}

u64 value_of_first_event(const profile& sampled, const tallies& counts)
{
    if (ranks_by_time(sampled))
        return total_time(sampled, counts);
    u64 value = 0;
    for (size_t klass = 0; klass < counts.size(); ++klass)
        if (sampled.classes[klass].event == 0)
            value += counts[klass].value;
    return value;
}

bool has_several_events(const profile& sampled)
{
    return sampled.events.size() > 1;
}

std::string terms_for_one_event(const profile& sampled)
{
    for (const term_maker term_for : {name_term, count_term, unit_mask_term, sides_term})
        if (const strings terms = distinct_terms(sampled, term_for); terms.size() > 1)
            return join(terms, " or ");
    return "a single session";
}

} // namespace op

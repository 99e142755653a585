#include "libpp/profile/events.h"

#include "libpp/select/specification.h"

namespace op {

bool is_timer(const event& e)
{
    const std::string name = folded_event_name(e.name);
    return name.starts_with("cpu-clock") || name.starts_with("task-clock") || name == "timer";
}

bool counts_time(const event& e)
{
    return e.unit == value_unit::nanoseconds;
}

bool weighs_unequally(const event& e)
{
    const bool is_timer_at_a_frequency = is_timer(e) && e.count != 0; // the kernel gives that a fixed period
    return e.weighted && !is_timer_at_a_frequency;
}

bool has_several_events(const profile& p)
{
    return p.classes.front().event != p.classes.back().event;
}

std::string terms_for_one_event(const profile& p)
{
    using term_maker = std::string (*)(const event&);
    const term_maker makers[] = {
        [](const event& e) { return "event:" + e.name; },
        [](const event& e) { return strf("count:{}", e.count); },
        [](const event& e) {
            return "unit-mask:" + (e.mask_name.empty() ? std::to_string(e.unit_mask) : e.mask_name);
        },
        [](const event& e) { return strf("event:{}:{}", e.name, sides_of(e)); },
    };
    for (const term_maker term_for : makers) {
        std::map<std::string, std::string> terms; // by their folded form, since selection ignores case
        for (const sample_class& c : p.classes) {
            const std::string term = term_for(p.event_of(c));
            terms.try_emplace(folded_event_name(term), term);
        }
        strings choices;
        for (const auto& [folded, term] : terms)
            choices.push_back(term);
        if (choices.size() > 1)
            return join(choices, " or ");
    }
    return "a single session";
}

} // namespace op

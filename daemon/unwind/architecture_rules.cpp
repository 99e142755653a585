#include "daemon/unwind/architecture_rules.h"

namespace op {

std::optional<unwind_rule> outermost_at_entry_point(const image_code& image, frame_position frame)
{
    constexpr u64 longest_start_code = 96;
    if (image.is_near_entry_point(frame.address, longest_start_code))
        return unwind_rule{unwind_rule::kind::outermost};
    return std::nullopt;
}

const architecture_rules* rules_for(const architecture& cpu)
{
    for (const architecture_rules* rules : all_architecture_rules)
        if (&rules->cpu == &cpu)
            return rules;
    return nullptr;
}

const unwind_rule& frame_pointer_rule(const architecture& cpu)
{
    static const unwind_rule unknown;
    const architecture_rules* rules = rules_for(cpu);
    return rules ? rules->by_frame_pointer : unknown;
}

} // namespace op

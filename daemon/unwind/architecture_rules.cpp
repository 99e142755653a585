#include "daemon/unwind/architecture_rules.h"

namespace op {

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

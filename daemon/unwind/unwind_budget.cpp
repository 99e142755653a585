#include "daemon/unwind/unwind_budget.h"

#include "daemon/unwind/unwind_table.h"

namespace op {

std::vector<unwind_table*> unwind_budget::least_recently_used_first() const
{
    std::vector<unwind_table*> sorted(tables_.begin(), tables_.end());
    std::sort(sorted.begin(), sorted.end(),
              [](auto* a, auto* b) { return a->used_in_round() < b->used_in_round(); });
    return sorted;
}

void unwind_budget::make_room()
{
    if (cached_ <= most_cached_)
        return;
    // Some room is left over, so that this is done seldom. Blocks go first: rules are smaller, and are what
    // most frames need.
    const u64 goal = most_cached_ / 4 * 3;
    const std::vector<unwind_table*> tables = least_recently_used_first();
    for (const auto drop : {&unwind_table::drop_blocks, &unwind_table::drop_rules})
        for (unwind_table* table : tables)
            if (cached_ > goal)
                (table->*drop)();
}

void unwind_budget::begin_round()
{
    for (unwind_table* table : least_recently_used_first()) {
        const bool is_idle = table->used_in_round() + 1 < round();
        const bool may_deny_a_loan = lent_bytes() + memory_loan::largest > memory_loan::most_lent;
        if (is_idle && (may_deny_a_loan || cached_ + lent_bytes() > most_cached_))
            table->drop_sections();
        table->allow_retries();
    }
}

void unwind_budget::begin_pass()
{
    work_in_pass_ = 0;
    if (++passes_ % passes_in_round == 0)
        begin_round();
}

bool unwind_budget::is_out_of_time() const
{
    constexpr u64 work_always_allowed = 2 << 20; // about a thousand usual look-ups
    return work_in_pass_ > work_always_allowed && file_patience::is_in_a_hurry();
}

} // namespace op
